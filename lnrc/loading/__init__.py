"""From a user's files to a corpus, the same way for every command. `files.load_files` does it."""
