"""Fetching and declining the model that search by meaning needs."""
