"""Decides what to train: cells, search spaces and Optuna studies. It trains nothing itself."""
