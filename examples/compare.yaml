title: SOP and GLC at 40% noise, on a small RE2
sources:
  qqp: {vectors: glove-840b}
datasets:
  QQP_small: {source: qqp, train_size: 10000, dev_size: 5000, trusted_size: 500}
noise_rates: [0.4]
model: {hidden: 48}
epochs: 8
methods: [standard, sop.py, glc.py]
seeds: 3
