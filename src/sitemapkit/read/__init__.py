"""From bytes to tables and defects. Nothing here opens a connection."""
