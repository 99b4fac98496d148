"""Pretrained models from the Hugging Face hub or a folder: fetching them, and scoring pairs."""
