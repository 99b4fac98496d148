"""Texts as tokens, tokens as word numbers, and the vectors of those words."""
