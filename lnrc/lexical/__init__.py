"""A small model of how alike two sentences look, and the noise rates that it can tell."""
