"""Sitemaps as text, one entry a line from line 3 on."""

from sitemapkit.audit.examples import wrapped

NS = "http://www.sitemaps.org/schemas/sitemap/0.9"


def entry(loc, fields="", tag="url"):
    return loc if loc.startswith("<") else f"<{tag}><loc>{loc}</loc>{fields}</{tag}>"


def urlset(*entries):
    """Each entry is a URL, or its XML."""
    return wrapped("urlset", "\n".join(map(entry, entries))).decode()


def index(*entries):
    return wrapped("sitemapindex", "\n".join(entry(e, tag="sitemap") for e in entries)).decode()
