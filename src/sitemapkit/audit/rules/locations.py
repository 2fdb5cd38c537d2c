"""The `loc` of each entry."""

from collections.abc import Iterator

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.protocol import values
from sitemapkit.protocol.limits import MAX_URL_LENGTH
from sitemapkit.walk.sitemap import Sitemap

_VALUE = pl.col("value")


def _having(scan: Scan, fault: str, message: str | pl.Expr) -> Iterator[Hits]:
    if len(scan.odd_links):
        yield Hits(scan.odd_links.filter(pl.col("fault") == fault), message)


def _of_length(length: int) -> ex.Example:
    loc = f"{ex.SITE}/".ljust(length, "a")
    return ex.alone(ex.generated(f"a URL of {length:,} characters", lambda: ex.url(loc)))


MISSING_LOC = Rule(
    "missing-loc",
    "error",
    "protocol",
    search_console=("Missing XML tag",),
    reason="Every entry needs a <loc> with its URL.",
    fix="Give the entry a <loc>, or leave the entry out.",
    bad=ex.alone(ex.urlset("<url><lastmod>2026-10-15</lastmod></url>")),
    good=ex.entry(),
)


@MISSING_LOC.in_entries
def _without_loc(scan: Scan) -> Iterator[Hits]:
    if len(scan.odd_links):
        needed = "link" if scan.batch.files_of_kind("rss", "atom") else "<loc>"
        yield from _having(scan, "absent", f"the entry has no {needed}")
    yield from _having(scan, "empty", "the <loc> is empty")
    yield from _having(scan, "bare", "the URL is not inside a <loc>")
    if (outside := scan.batch.slots["name"] == "loc").any():
        rows = scan.batch.links.filter(outside.gather(scan.batch.links["slot"]))
        yield Hits(rows.with_columns(value="written"), "the <loc> is not inside an entry")


RELATIVE_URL = Rule(
    "relative-url",
    "error",
    "protocol",
    search_console=("URLs not followed", "Invalid URL in sitemap index file: incomplete URL"),
    reason="A URL must be full, from its scheme on. Search engines do not resolve relative ones.",
    fix="Set the site's base URL in the generator, so that each URL starts with https://.",
    bad=ex.entry(loc="/page"),
    good=ex.entry(),
)


@RELATIVE_URL.in_entries
def _relative(scan: Scan) -> Iterator[Hits]:
    return _having(scan, "relative", "not a full URL")


INVALID_URL = Rule(
    "invalid-url",
    "error",
    "protocol",
    search_console=("Invalid URL",),
    reason="A URL must be http or https, with a valid host and no spaces, quotes or stray %.",
    fix="Percent-encode the URL once, and leave out entries that have no address.",
    bad=ex.entry(loc=f"{ex.SITE}/red shoes"),
    good=ex.entry(loc=f"{ex.SITE}/red%20shoes"),
)

_WHY_INVALID = (
    pl.when(values.is_placeholder(_VALUE))
    .then(pl.lit("a template's placeholder, not a URL"))
    .when(~_VALUE.str.contains("^(?i:https?)://"))
    .then(pl.lit("does not start with http:// or https://"))
    .when(_VALUE.str.contains(r"\s"))
    .then(pl.lit("contains white space (write a space as %20)"))
    .when(_VALUE.str.contains(r"%(?:[^0-9A-Fa-f]|.[^0-9A-Fa-f]|.?$)"))
    .then(pl.lit("contains a % that starts no escape (write it as %25)"))
    .when(values.is_readable_url(values.written_origin(_VALUE)))
    .then(pl.lit("contains a character that must be percent-encoded"))
    .otherwise(pl.lit("the host or the port is not valid"))
)


@INVALID_URL.in_entries
def _invalid(scan: Scan) -> Iterator[Hits]:
    yield from _having(scan, "invalid", _WHY_INVALID)
    yield from _having(scan, "markup", "the <loc> holds elements, not a URL")


@INVALID_URL.in_file
def _invalid_in_robots(sitemap: Sitemap) -> Iterator[Fault]:
    if sitemap.skip == "unusable" and sitemap.parent is None:
        yield Fault(sitemap, str(sitemap.cause), sitemap.url)


URL_TOO_LONG = Rule(
    "url-too-long",
    "error",
    "protocol",
    search_console=("Invalid URL",),
    reason="A URL must have fewer than 2,048 characters.",
    fix="Shorten the page's address, or leave it out.",
    bad=_of_length(MAX_URL_LENGTH + 1),
    good=_of_length(MAX_URL_LENGTH),
)

_LENGTH = pl.format(f"{{}} characters; the limit is {MAX_URL_LENGTH}", _VALUE.str.len_chars())


@URL_TOO_LONG.in_entries
def _too_long(scan: Scan) -> Iterator[Hits]:
    return _having(scan, "too-long", _LENGTH)


UNESCAPED_URL = Rule(
    "unescaped-url",
    "warning",
    "protocol",
    reason="The protocol asks for percent-encoded URLs. Most crawlers encode raw characters, not "
    "all.",
    fix="Percent-encode the URL as UTF-8, and write the host in punycode.",
    bad=ex.entry(loc=f"{ex.SITE}/café"),
    good=ex.entry(loc=f"{ex.SITE}/caf%C3%A9"),
)


@UNESCAPED_URL.in_entries
def _unescaped(scan: Scan) -> Iterator[Hits]:
    return _having(scan, "unescaped", "contains characters that are not percent-encoded")
