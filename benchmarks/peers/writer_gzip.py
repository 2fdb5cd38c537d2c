"""xml-sitemap-writer on the rows of a CSV file: CSV FOLDER SITE."""

import csv
import sys
from pathlib import Path

from xml_sitemap_writer import XMLSitemap

source, folder, site = sys.argv[1:]
Path(folder).mkdir(exist_ok=True)
with Path(source).open(newline="") as lines, XMLSitemap(folder, site) as sitemap:
    rows = csv.reader(lines)
    next(rows)
    for loc, lastmod, changefreq, priority in rows:
        sitemap.add_url(loc[len(site) :], lastmod, priority, changefreq)
