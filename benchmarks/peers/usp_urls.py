"""ultimate-sitemap-parser, given the index itself so that it guesses no addresses."""

import sys

from usp.fetch_parse import SitemapFetcher

for page in SitemapFetcher(sys.argv[1], recursion_level=0).sitemap().all_pages():
    sys.stdout.write(page.url + "\n")
