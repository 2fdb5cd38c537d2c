"""Whole processes, timed beside the peers. Run `python -m benchmarks --help`."""
