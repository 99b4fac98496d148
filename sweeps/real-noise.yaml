# Real disagreement: train on one rater's labels of USTS (Wang et al. 2023), and test on the other
# raters'. Give the files with sources.usts.train=FILE, and likewise dev, test and vectors.
# docs/results.md says which columns they have.
title: One rater's labels of USTS
sources:
  usts: {label_column: one_rater, gold_column: other_raters, raw_rows: true}
datasets:
  USTS: {source: usts, dev_size: 2000}
noise_rates: [given]
methods: [standard, gce, curriculum, lexical, guided]
model: {hidden: 32}
epochs: 4
learning_rate: 0.004
search: {metric: f1}
seeds: 3
