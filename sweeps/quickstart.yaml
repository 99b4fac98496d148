# Every method, table and figure in a few minutes: a small network on a generated corpus.
title: Quickstart on synthetic pairs
sources:
  synthetic: {vector_size: 32}
datasets:
  Questions: {source: synthetic, train_size: 1500}
  Questions_600: {source: synthetic, train_size: 600, table: 2}
noise_rates: [0, 0.3]
methods: [standard, gce, noise-layer, forward, co-teaching, self-paced, curriculum]
model: {name: re2, hidden: 32, dropout: 0.1}
epochs: 6
learning_rate: 0.005
space:
  learning_rate: {low: 0.002, high: 0.02, log: true}
trials: 3
seeds: 2
figures: {dataset: Questions, noise_rate: 0.3, lambda: [0, 0.4, 0.8, 1], groups: [1, 2, 3], k: [2, 4, 6]}
