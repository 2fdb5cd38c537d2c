"""Each kind of source, read as a stream of tables."""
