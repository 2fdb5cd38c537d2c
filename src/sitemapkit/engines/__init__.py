"""Clients of the search engines: Search Console and IndexNow."""
