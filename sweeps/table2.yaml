# Table 2 of the paper: 128 cells on four nested subsets of QQP.
title: Table 2, on subsets of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
  QQP_20000: {source: qqp, train_size: 20000}
  QQP_50000: {source: qqp, train_size: 50000}
  QQP_100000: {source: qqp, train_size: 100000}
noise_rates: [0, 0.1, 0.2, 0.3, 0.4]
methods: [standard, gce, noise-layer, forward, co-teaching, self-paced, curriculum]
trials: 8
seeds: 3
search: {selection: labels, test_default: false}
