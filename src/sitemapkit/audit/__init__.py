"""From batches and the tree to findings."""
