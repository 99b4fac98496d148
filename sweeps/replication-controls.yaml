# Whether the curriculum's lead comes from its order, its longer training or its search.
title: Controls and searches at 40% noise, on 10,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_10000: {source: qqp, train_size: 10000}
noise_rates: [0.4]
methods:
  - standard
  - curriculum
  - co-teaching
  - {name: curriculum, label: Default curriculum, space: {}}
  - {name: curriculum, label: Equal steps, params: {equal_steps: true}, space: {}}
  - {name: curriculum, label: Random order, params: {order: random}, space: {}}
trials: 6
search: {selection: labels}
