"""Ranking a file's labels by how likely they are wrong, and reading a review of them back."""
