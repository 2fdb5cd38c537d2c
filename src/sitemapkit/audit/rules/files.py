"""Each file as a whole: its format, its encoding and its size."""

import gzip
import re
from collections.abc import Iterator

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.protocol.limits import MAX_BYTES, MAX_ENTRIES
from sitemapkit.protocol.vocabulary import NAMESPACES, SITEMAP, meant_prefix
from sitemapkit.read import markup
from sitemapkit.read.namespaces import DECLARATION
from sitemapkit.tables.text import map_distinct
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import byte_size

_NEAR = 0.9
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_WHOLE = f'<urlset xmlns="{SITEMAP}">{ex.url()}</urlset>'


def _with_entries(count: int) -> ex.Example:
    def body() -> str:
        return "\n".join(ex.url(f"{ex.PAGE}/{number}") for number in range(count))

    return ex.alone(ex.generated(f"{count:,} entries", body))


def _with_bytes(size: int) -> ex.Example:
    def body() -> str:
        return ex.url() + " " * (size - len(ex.wrapped("urlset", ex.url())))

    return ex.alone(ex.generated(f"{size:,} bytes, uncompressed", body))


NOT_A_SITEMAP = Rule(
    "not-a-sitemap",
    "error",
    "protocol",
    search_console=("Unsupported format",),
    reason="A sitemap is a <urlset>, a <sitemapindex>, an RSS or Atom feed, or a list of URLs.",
    fix="Serve a sitemap at this address, or stop listing it.",
    bad=ex.alone(ex.raw("<Error><Code>AccessDenied</Code></Error>")),
    good=ex.alone(ex.raw(ex.PAGE)),
)

BAD_GZIP = Rule(
    "bad-gzip",
    "error",
    "Google",
    search_console=("Compression error",),
    reason="A search engine rejects a file that does not decompress cleanly in one step.",
    fix="Compress the file once, with gzip, and upload it whole and in binary mode.",
    bad=ex.alone(
        ex.File("(gzip, without its last bytes)", lambda: gzip.compress(_WHOLE.encode())[:-6])
    ),
    good=ex.alone(ex.File("(gzip, whole)", lambda: gzip.compress(_WHOLE.encode()))),
)

MALFORMED_XML = Rule(
    "malformed-xml",
    "error",
    "protocol",
    search_console=("Parsing error",),
    reason="An XML parser stops at the first fault, so the whole file may be rejected.",
    fix="Write the file with an XML library, or escape & as &amp; and < as &lt; in every value.",
    bad=ex.entry(loc=f"{ex.PAGE}?a=1&b=2"),
    good=ex.entry(loc=f"{ex.PAGE}?a=1&amp;b=2"),
)

WRONG_ENCODING = Rule(
    "wrong-encoding",
    "error",
    "protocol",
    reason="A sitemap must be UTF-8.",
    fix="Save the file as UTF-8, and say so in its XML declaration.",
    bad=ex.alone(ex.File("(saved as UTF-16)", lambda: _WHOLE.encode("utf-16"))),
    good=ex.alone(ex.File("(saved as UTF-8, with a BOM)", lambda: _WHOLE.encode("utf-8-sig"))),
)

WRONG_NAMESPACE = Rule(
    "wrong-namespace",
    "error",
    "protocol",
    search_console=("Incorrect namespace",),
    reason="A namespace is a name and not a link: with https, or a letter off, it is another one.",
    fix=f'Declare xmlns="{SITEMAP}" on the root, and each extension\'s namespace exactly.',
    bad=ex.alone(ex.raw(_WHOLE.replace("http://www", "https://www"))),
    good=ex.alone(ex.raw(_WHOLE)),
    once_a_value=True,
)


@WRONG_NAMESPACE.in_entries
def _declared_inside(scan: Scan) -> Iterator[Hits]:
    if not scan.batch.declares_namespaces:
        return
    tag = pl.col("tag")
    rows = scan.batch.elements.filter(
        pl.col("level") >= 0, pl.col("name").is_not_null(), tag.str.contains("xmlns", literal=True)
    )
    declared = markup.attributes(rows["tag"]).str.extract_all(DECLARATION)
    rows = rows.select("slot", "token", value=declared).explode("value").drop_nulls("value")
    rows = rows.with_columns(right=map_distinct(rows["value"], _right_namespace))
    yield Hits(
        rows.drop_nulls("right").with_columns(pl.col("value").str.strip_chars()),
        pl.format("the namespace is wrong: use {}", "right"),
    )


def _right_namespace(declaration: str) -> str | None:
    uri = declaration.split('"')[1]
    prefix = meant_prefix(uri) if uri else ""
    return None if prefix is None or uri == NAMESPACES[prefix] else NAMESPACES[prefix]


TOO_MANY_ENTRIES = Rule(
    "too-many-entries",
    "error",
    "protocol",
    search_console=("Too many URLs", "Too many sitemaps"),
    reason="A sitemap holds at most 50,000 URLs, and an index at most 50,000 sitemaps.",
    fix="Split the file and list the parts in an index; `sitemapkit build` does both.",
    bad=_with_entries(MAX_ENTRIES + 1),
    good=_with_entries(MAX_ENTRIES),
)


@TOO_MANY_ENTRIES.in_file
def _over_the_count(sitemap: Sitemap) -> Iterator[Fault]:
    if (count := sitemap.written_entries) > MAX_ENTRIES:
        yield Fault(sitemap, f"{count:,} entries; the limit is {MAX_ENTRIES:,}", str(count))


FILE_TOO_LARGE = Rule(
    "file-too-large",
    "error",
    "protocol",
    search_console=("Sitemap file size error",),
    reason="A file holds at most 52,428,800 bytes, counted after decompression.",
    fix="Split the file and list the parts in an index; `sitemapkit build` does both.",
    bad=_with_bytes(MAX_BYTES + 1),
    good=_with_bytes(MAX_BYTES),
)


@FILE_TOO_LARGE.in_file
def _over_the_size(sitemap: Sitemap) -> Iterator[Fault]:
    if (size := sitemap.bytes) > MAX_BYTES:
        yield Fault(sitemap, f"{size:,} bytes uncompressed; the limit is {MAX_BYTES:,}", str(size))


LEADING_WHITESPACE = Rule(
    "leading-whitespace",
    "warning",
    "Google",
    search_console=("Leading whitespace",),
    reason="XML allows nothing before its declaration. Google reads on; stricter parsers stop.",
    fix="Remove it. In PHP, the cause is usually a blank line outside <?php ?> in a theme or "
    "plugin.",
    bad=ex.alone(ex.raw(f"  {_DECLARATION}\n{_WHOLE}")),
    good=ex.alone(ex.raw(f"{_DECLARATION}\n  {_WHOLE}")),
)

EMPTY_SITEMAP = Rule(
    "empty-sitemap",
    "warning",
    "Google",
    search_console=("Empty sitemap",),
    reason="A file without entries is often a failed export. Only a news sitemap may be empty.",
    fix="Fill the file, or leave it out of the index.",
    bad=ex.alone(ex.raw(f'<urlset xmlns="{SITEMAP}"></urlset>')),
    good=ex.alone(ex.raw(f'<urlset xmlns="{SITEMAP}" xmlns:news="{NAMESPACES["news"]}"></urlset>')),
)


@EMPTY_SITEMAP.in_file
def _without_entries(sitemap: Sitemap) -> Iterator[Fault]:
    if sitemap.status == "read" and not sitemap.written_entries and not _is_for_news(sitemap):
        yield Fault(sitemap, "lists nothing")


def _is_for_news(sitemap: Sitemap) -> bool:
    # Some generators declare every extension in every file.
    declared = "news" in sitemap.extensions and "video" not in sitemap.extensions
    named = re.search(r"(?<![a-z])news(?![a-z])", sitemap.url.rpartition("/")[2].lower())
    return sitemap.kind == "urlset" and bool(declared or (named and "news" in sitemap.extensions))


NEAR_LIMIT = Rule(
    "near-limit",
    "warning",
    "advice",
    reason="The file is at 90% of a limit or more. Unless its generator splits it, it will "
    "overflow.",
    fix="Make sure that the generator starts another file in time, or split at a lower count.",
    bad=_with_entries(45_000),
    good=_with_entries(44_999),
)


@NEAR_LIMIT.in_file
def _close_to_a_limit(sitemap: Sitemap) -> Iterator[Fault]:
    count, size = sitemap.written_entries, sitemap.bytes
    if count > MAX_ENTRIES or size > MAX_BYTES:
        return
    if count >= _NEAR * MAX_ENTRIES:
        yield Fault(sitemap, f"{count:,} of at most {MAX_ENTRIES:,} entries", str(count))
    elif size >= _NEAR * MAX_BYTES:
        yield Fault(sitemap, f"{byte_size(size)} of at most {byte_size(MAX_BYTES)}", str(size))
