"""The public functions: each checks its arguments, and calls the package that does the work."""
