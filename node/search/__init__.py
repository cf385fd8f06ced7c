"""Full-text search: a disposable index over the stored views."""
