"""Full-text search, with a disposable index over the stored views. Start with `index` and `catalog`."""
