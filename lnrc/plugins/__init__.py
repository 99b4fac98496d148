"""Users' own methods and models: finding them by name, and checking that they behave."""
