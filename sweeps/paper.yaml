# The whole paper: the 192 cells of Tables 1 and 2, and Figs 1 to 3.
title: Label Noise Robust Curriculum for Deep Paraphrase Identification
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
  lcqmc: {vectors: sogou, max_tokens: 64}
datasets:
  QQP: qqp
  LCQMC: lcqmc
  QQP_10000: {source: qqp, train_size: 10000}
  QQP_20000: {source: qqp, train_size: 20000}
  QQP_50000: {source: qqp, train_size: 50000}
  QQP_100000: {source: qqp, train_size: 100000}
noise_rates: [0, 0.1, 0.2, 0.3, 0.4]
methods: [standard, gce, noise-layer, forward, co-teaching, self-paced, curriculum]
trials: 8
seeds: 3
figures: {dataset: QQP_10000, noise_rate: 0.1}
search: {selection: labels, test_default: false}
