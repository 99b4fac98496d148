# The README's sweep, with lnrc's own method beside it. Every setting is the default.
title: The defaults at 40% noise, on 10,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0.4]
methods: [standard, curriculum, guided]
seeds: 3
