"""Pages that are listed more than once."""

import re
from collections.abc import Iterator

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Hits, Rule
from sitemapkit.audit.survey import Survey

_FILE, _EARLIER = pl.col("file"), pl.col("earlier")
_MEDIA_NAME = re.compile(r"(?:image|video|news)[^/]*$", re.IGNORECASE)

DUPLICATE_URL = Rule(
    "duplicate-url",
    "warning",
    "advice",
    reason="The page is in this file twice. That wastes room, and the two entries may disagree.",
    fix="List each page once, with all its images, videos and alternates in that entry.",
    bad=ex.alone(ex.urlset(ex.url(), ex.url())),
    good=ex.alone(ex.urlset(ex.url(), ex.url(f"{ex.PAGE}?lang=fr"))),
)


@DUPLICATE_URL.in_repeats
def _within_a_file(repeats: pl.DataFrame, _: Survey) -> Iterator[Hits]:
    rows = repeats.filter(_EARLIER == _FILE).with_columns(value="loc")
    yield Hits(rows, "listed earlier in this file")


def _listed_twice(fields: str) -> ex.Example:
    return ex.Example(
        {
            "/sitemap.xml": ex.index(ex.child("/posts.xml"), ex.child("/more.xml")),
            "/posts.xml": ex.urlset(),
            "/more.xml": ex.urlset(ex.url(fields=fields)),
        }
    )


DUPLICATE_ACROSS_SITEMAPS = Rule(
    "duplicate-across-sitemaps",
    "warning",
    "advice",
    reason="The page is in two files. That blurs each file's figures in Search Console, and "
    "often means that paging through an unstable order has dropped other pages.",
    fix="List each page in one file. A news, video or image sitemap may repeat it.",
    bad=_listed_twice(""),
    good=_listed_twice(f"<image:image><image:loc>{ex.SITE}/a.jpg</image:loc></image:image>"),
)


@DUPLICATE_ACROSS_SITEMAPS.in_repeats
def _in_two_files(repeats: pl.DataFrame, survey: Survey) -> Iterator[Hits]:
    rows = repeats.filter(_EARLIER != _FILE)
    urls = {n: survey.files[n].url for n in pl.concat([rows["file"], rows["earlier"]]).unique()}
    for_media = [number for number, url in urls.items() if _MEDIA_NAME.search(url)]
    by_design = (pl.col("media") > 0) & (_FILE.is_in(for_media) | _EARLIER.is_in(for_media))
    names = (
        n.replace_strict(urls, default=None, return_dtype=pl.String) for n in (_FILE, _EARLIER)
    )
    message = pl.format("listed in {} and, earlier, in {}", *names)
    yield Hits(rows.filter(~by_design).with_columns(value="loc"), message)
