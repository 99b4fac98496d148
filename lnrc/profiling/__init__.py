"""Measuring speed: the doctor, and the benchmark of a training step."""
