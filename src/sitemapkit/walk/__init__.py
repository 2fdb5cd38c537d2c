"""Finding the sitemaps of a target, and reading the tree in order."""
