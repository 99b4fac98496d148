"""Finding the labels to fix, and taking a reviewer's answers back in."""
