"""Other names for entities and projects."""
