"""From batches to the table of pages: filters, columns and duplicates."""
