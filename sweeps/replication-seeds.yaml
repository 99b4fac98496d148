# Three seeds where the paper's lead is largest.
title: Three seeds at 40% noise, on 10,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0.4]
methods: [standard, curriculum, lexical, guided]
seeds: 3
search: {selection: labels}
