"""What shows a sweep as it runs: the live table, each run's log, and TensorBoard."""
