"""The static engine: RE2 in fixed shapes, which a GPU compiles and replays as a graph.

`engine` builds a run's parts, `step` is what `replay` records, and `check` compares it with the
eager engine before `verdict` lets a GPU use it.
"""
