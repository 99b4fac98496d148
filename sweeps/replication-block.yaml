# The first block of the paper's Table 2 and its three figures, with the project's own two methods.
title: Table 2 on 10,000 pairs of QQP, untuned
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0, 0.1, 0.2, 0.3, 0.4]
methods: [standard, gce, noise-layer, forward, co-teaching, self-paced, curriculum, lexical, guided]
figures: {dataset: QQP_10000, noise_rate: 0.1, lambda: [0, 0.8, 1], groups: [1, 2, 3], k: [2, 6, 10]}
search: {selection: labels}
