"""The namespaces of a sitemap and the elements in each, by their customary prefixes."""

import re
from functools import lru_cache

SITEMAP = "http://www.sitemaps.org/schemas/sitemap/0.9"
NAMESPACES = {
    "": SITEMAP,
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}

# What people write when they mean one of the above: https, no www, another version.
_MEANT = {
    "": re.compile(r"sitemaps?\.org/schemas?/sitemap(/|$)|google\.com/schemas/sitemap(/|$)"),
    "image": re.compile(r"/sitemap-image\b"),
    "video": re.compile(r"/sitemap-video\b"),
    "news": re.compile(r"/sitemap-news\b"),
    "xhtml": re.compile(r"w3\.org/.*xhtml"),
}

PAGE_FIELDS = ("loc", "lastmod", "changefreq", "priority")
IMAGE_FIELDS = ("loc", "title", "caption", "geo_location", "license")
# In the order of Google's schemas.
VIDEO_FIELDS = (
    "thumbnail_loc",
    "title",
    "description",
    "content_loc",
    "player_loc",
    "duration",
    "expiration_date",
    "rating",
    "view_count",
    "publication_date",
    "tag",
    "category",
    "family_friendly",
    "restriction",
    "gallery_loc",
    "price",
    "requires_subscription",
    "uploader",
    "tvshow",
    "platform",
    "live",
)
PUBLICATION_FIELDS = ("name", "language")
NEWS_FIELDS = ("access", "genres", "publication_date", "title", "keywords", "stock_tickers")

ELEMENTS = (
    "urlset",
    "sitemapindex",
    "url",
    "sitemap",
    *PAGE_FIELDS,
    "xhtml:link",
    *(f"image:{name}" for name in ("image", *IMAGE_FIELDS)),
    *(f"video:{name}" for name in ("video", *VIDEO_FIELDS)),
    *(f"news:{name}" for name in ("news", "publication", *PUBLICATION_FIELDS, *NEWS_FIELDS)),
)


@lru_cache(maxsize=256)
def meant_prefix(uri: str) -> str | None:
    """The customary prefix of the namespace that `uri` names, or is a misspelling of."""
    lowered = uri.strip().lower()
    return next((prefix for prefix, pattern in _MEANT.items() if pattern.search(lowered)), None)
