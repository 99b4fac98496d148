# The first block of Table 2, with the same search of learning rate and dropout for every method.
title: Table 2 on 10,000 pairs of QQP, every method tuned alike
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0, 0.1, 0.2, 0.3, 0.4]
methods: [standard, gce, noise-layer, forward, co-teaching, self-paced, elr, sce, confident-learning, curriculum]
space:
  learning_rate: {low: 0.0005, high: 0.008, log: true}
  model.dropout: {low: 0, high: 0.3, step: 0.1}
search: {pruner: halving}
trials: 18
seeds: 3
