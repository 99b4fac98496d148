"""A model to ship: training one from a file, its folder, and its predictions."""
