# The project's own methods, over three seeds.
title: Lexical and guided on 10,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0, 0.2, 0.4]
methods: [lexical, guided]
seeds: 3
search: {selection: labels}
