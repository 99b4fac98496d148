"""Training one run. This package alone owns devices, optimisers and seeds.

`run` says what a run is, and `loop` trains it: `epochs` plans the batches, `step` learns from one,
and `selection` judges. A new optimiser goes in `optimisers`, and a metric in `lnrc.utils.metrics`.
"""
