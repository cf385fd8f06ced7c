"""Search by meaning, with a small local model. Without the model, search is by words alone."""
