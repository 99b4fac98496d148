"""A saved model: training or exporting one, its folder, and its predictions."""
