"""Two states of a site, and what changed between them."""
