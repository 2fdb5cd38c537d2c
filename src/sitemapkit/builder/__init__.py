"""Rows to split sitemaps: sources, intake, partitioning, rendering and publishing."""
