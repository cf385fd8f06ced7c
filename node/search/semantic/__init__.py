"""Search by meaning, with the `semantic` extra. Without it, search is by words alone."""
