"""Measuring speed: the forecast of a sweep, the doctor, and the benchmark of a training step."""
