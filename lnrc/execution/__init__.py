"""Getting the scheduler's jobs trained, on Ray Tune or in this process."""
