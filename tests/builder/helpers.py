"""Ways to look at a built folder that share no code with the builder."""

import gzip

from lxml import etree

import sitemapkit

SITE = "https://example.com"
T1, T2, T3 = (f"2026-11-0{day}T00:00:00Z" for day in (1, 2, 3))
EPOCHS = {T1: "1793491200", T2: "1793577600", T3: "1793664000"}


def pages(count, start=0):
    return [f"{SITE}/page/{number}" for number in range(start, start + count)]


def content(path):
    data = path.read_bytes()
    return gzip.decompress(data) if path.suffix == ".gz" else data


def entries(path):
    """The text of each entry's own fields."""
    return [
        {etree.QName(field).localname: field.text for field in entry if not field.prefix}
        for entry in etree.fromstring(content(path))
    ]


def listed(folder, index="sitemap.xml"):
    return {e["loc"].rpartition("/")[2]: e["lastmod"] for e in entries(folder / index)}


def written(folder):
    """Each page's other fields by its URL. Fails on a child that is absent or not whole."""
    found = [entry for name in listed(folder) for entry in entries(folder / name)]
    by_url = {entry.pop("loc"): entry for entry in found}
    assert len(by_url) == len(found)
    return by_url


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def errors(folder, **options):
    findings = sitemapkit.check(folder, **options).findings
    return [finding for finding in findings if finding.severity == "error"]
