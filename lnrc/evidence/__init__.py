"""What can be said of noisy labels without a network: from words, other pairs and the flips."""
