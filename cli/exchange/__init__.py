"""Import, export and capsules."""
