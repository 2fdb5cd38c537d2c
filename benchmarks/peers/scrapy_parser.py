"""Scrapy's sitemap parser in a loop, without the crawler around it."""

import sys

import urllib3
from scrapy.utils.gz import gunzip
from scrapy.utils.sitemap import Sitemap

http = urllib3.PoolManager()


def read(url):
    body = http.request("GET", url).data
    sitemap = Sitemap(gunzip(body) if body.startswith(b"\x1f\x8b") else body)
    locs = [entry["loc"] for entry in sitemap]
    if sitemap.type == "sitemapindex":
        for loc in locs:
            read(loc)
    else:
        sys.stdout.write("\n".join(locs) + "\n")


read(sys.argv[1])
