# Table 1 of the paper: 64 cells on the whole of QQP and LCQMC.
title: Table 1, on QQP and LCQMC
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
  lcqmc: {vectors: sogou, max_tokens: 64}
datasets:
  QQP: qqp
  LCQMC: lcqmc
noise_rates: [0, 0.1, 0.2, 0.3, 0.4]
methods: [standard, gce, noise-layer, forward, co-teaching, self-paced, curriculum]
trials: 8
seeds: 3
search: {selection: labels, test_default: false}
