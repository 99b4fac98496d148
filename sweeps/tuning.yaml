# What a search of learning rate and dropout gains on a small RE2.
# `search.pruner=none` tries the same nine settings in full.
title: Tuned and untuned at 40% noise, on 10,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64}
datasets:
  QQP_small: {source: qqp, train_size: 10000, dev_size: 5000}
noise_rates: [0.4]
model: {hidden: 48}
epochs: 8
methods:
  - standard
  - curriculum
  - {name: standard, label: Untuned Standard, training: {learning_rate: 0.001}, model: {dropout: 0.2}}
  - {name: curriculum, label: Untuned curriculum, training: {learning_rate: 0.001}, model: {dropout: 0.2}, space: {}}
space:
  learning_rate: [0.001, 0.002, 0.004]
  model.dropout: [0, 0.1, 0.2]
search: {sampler: grid, pruner: halving, selection: labels}
trials: 9
seeds: 3
