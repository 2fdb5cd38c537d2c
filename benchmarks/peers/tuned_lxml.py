"""What an expert would write: eight threads, an lxml tree, one XPath, and no checks."""

import gzip
import sys
from concurrent.futures import ThreadPoolExecutor

import urllib3
from lxml import etree

NAMESPACES = {"s": "http://www.sitemaps.org/schemas/sitemap/0.9"}
http = urllib3.PoolManager(maxsize=8)


def locs(url):
    body = http.request("GET", url).data
    root = etree.fromstring(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
    return root.xpath("*/s:loc/text()", namespaces=NAMESPACES, smart_strings=False)


with ThreadPoolExecutor(8) as pool:
    for found in pool.map(locs, locs(sys.argv[1])):
        sys.stdout.write("\n".join(found) + "\n")
