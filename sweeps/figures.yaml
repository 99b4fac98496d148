# Figs 1 to 3 of the paper: the curriculum against λ, N_g and k, with Standard to compare.
title: Figs 1 to 3, on 10,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0.1]
methods: [standard, curriculum]
trials: 1
seeds: 3
figures: {dataset: QQP_10000, noise_rate: 0.1}
search: {selection: labels, test_default: false}
