"""The one training loop. It alone owns devices, optimisers and seeds, and it needs no Ray."""
