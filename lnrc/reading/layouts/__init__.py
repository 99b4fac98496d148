"""Files whose records are not plain pairs: exports of labelling tools, triplets, two records.

A layout is a function that makes pairs of a file's `Records`, or returns None for a file of another
kind. To add one, write a module like `doccano` and list its function in `detection.LAYOUTS`.
"""
