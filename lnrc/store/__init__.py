"""The sweep folder, and the JSON records in it."""
