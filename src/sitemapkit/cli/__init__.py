"""The command line: a thin front on the public API."""

from sitemapkit.cli.app import main

__all__ = ["main"]
