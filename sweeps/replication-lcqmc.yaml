# A small Chinese run. The published one gives sources.lcqmc.train the official dev file.
title: LCQMC, trained on 7,922 pairs
sources:
  lcqmc: {vectors: sogou, max_tokens: 64}
datasets:
  LCQMC_part: {source: lcqmc, train_size: 7922, dev_size: 880}
noise_rates: [0, 0.4]
methods: [standard, curriculum, lexical, guided]
search: {selection: labels}
