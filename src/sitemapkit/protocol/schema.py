"""The table of pages: what `urls` exports and `build` takes. Values are text, as written."""

import polars as pl

from sitemapkit.protocol.vocabulary import (
    IMAGE_FIELDS,
    NEWS_FIELDS,
    PAGE_FIELDS,
    PUBLICATION_FIELDS,
    VIDEO_FIELDS,
)


def _text(*names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names, pl.String())


# Every element of a block that has no field of its own, in order: repeats, retired and
# unknown elements, and those with attributes that no field holds. `path` is `price` or
# `tvshow/show_title`; `attributes` is XML, such as `currency="EUR"`.
OTHER = pl.List(pl.Struct(_text("path", "value", "attributes")))

VIDEO_ATTRIBUTES = {
    "restriction_relationship": ("restriction", "relationship"),
    "platform_relationship": ("platform", "relationship"),
    "uploader_info": ("uploader", "info"),
    "player_loc_allow_embed": ("player_loc", "allow_embed"),
    "player_loc_autoplay": ("player_loc", "autoplay"),
    "gallery_loc_title": ("gallery_loc", "title"),
}
VIDEO_SINGLES = tuple(name for name in VIDEO_FIELDS if name not in ("tag", "price", "tvshow"))
# The fields that a block has once at most.
SINGLES = {
    "image": IMAGE_FIELDS,
    "video": VIDEO_SINGLES,
    "news": (*PUBLICATION_FIELDS, *NEWS_FIELDS),
}

IMAGE = pl.Struct({**_text(*IMAGE_FIELDS), "other": OTHER})
VIDEO = pl.Struct(
    {**_text(*VIDEO_SINGLES, *VIDEO_ATTRIBUTES), "tags": pl.List(pl.String), "other": OTHER}
)
NEWS = pl.Struct({**_text(*PUBLICATION_FIELDS, *NEWS_FIELDS), "other": OTHER})
ALTERNATE = pl.Struct(_text("hreflang", "href", "media"))

# Each is null for a page that has none.
EXTENSIONS = {
    "images": pl.List(IMAGE),
    "videos": pl.List(VIDEO),
    "news": pl.List(NEWS),
    "alternates": pl.List(ALTERNATE),
}
PAGES = pl.Schema({**_text(*PAGE_FIELDS, "sitemap"), **EXTENSIONS})
