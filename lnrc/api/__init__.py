"""The commands as Python functions. Each imports only what it needs."""
