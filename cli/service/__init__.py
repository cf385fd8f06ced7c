"""The services that keep a home's node running, with one file for each manager."""
