"""From a user's file to pairs of texts and their labels. `pairs.read_pairs` starts it."""
