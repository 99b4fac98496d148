"""Cells, their Optuna studies, and running their trainings on Ray."""
