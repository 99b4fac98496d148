"""Hand-tuned layers and kernels that the models are built from."""
