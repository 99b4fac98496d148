"""Everything that is kept on disk: the records of a sweep, and the user's cache."""
