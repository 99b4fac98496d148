# A small run of the thesis's BiGRU, with the leak and without.
title: The Siamese BiGRU on 35,000 pairs of QQP
sources:
  qqp: {vectors: glove-840b, max_tokens: 64, clean_text: true, max_words: 35, sample: 35000}
datasets:
  Split_first: {source: qqp, train_size: 21000, dev_size: 7000}
  Swap_first: {source: qqp, swap_before_split: true, dev: null, test: null, dev_size: 0.2, test_size: 0.2}
model: bigru
methods: [standard]
epochs: 16
curves: true
search: {selection: labels}
