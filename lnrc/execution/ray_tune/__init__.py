"""The Ray Tune executor. No other package imports Ray."""
