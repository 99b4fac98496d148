"""Loading a saved model and predicting with it. Nothing here trains."""
