# The Siamese BiGRU of Li (2019), its variants, and both orders of swapping and splitting.
title: The Siamese BiGRU on QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64, clean_text: true, max_words: 35, dev_size: 0.2, test_size: 0.2}
datasets:
  Split_first: qqp
  # The thesis's order, which leaves about 60% of the test pairs in train, mirrored.
  Swap_first: {source: qqp, swap_before_split: true}
model: bigru
methods:
  - {name: standard, label: BiGRU}
  - {name: standard, label: GRU, model: {bidirectional: false}}
  - {name: standard, label: BiLSTM, model: {cell: lstm}}
  - {name: standard, label: LSTM, model: {cell: lstm, bidirectional: false}}
  - {name: standard, label: Adam, training: {optimiser: adam}}
  - {name: standard, label: Adamax, training: {optimiser: adamax}}
  # These two barely move at the rate that suits the family of Adam.
  - {name: standard, label: Adagrad, training: {optimiser: adagrad, learning_rate: 0.01}}
  - {name: standard, label: Nesterov SGD, training: {optimiser: nesterov, learning_rate: 0.1}}
curves: true
search: {selection: labels, test_default: false}
