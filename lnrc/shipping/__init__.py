"""Making a model that can be saved, by `train` from a file or by `export` from a sweep."""
