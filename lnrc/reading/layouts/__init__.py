"""Files whose records are not plain pairs: exports of labelling tools, triplets, two records.

A layout is a module that turns records into pairs, as `records.FileLayout` describes. To add one,
write a module like `doccano` and list it in `detection.LAYOUTS`.
"""
