"""From an address to bytes: over HTTP, or from a folder."""
