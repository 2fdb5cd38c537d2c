"""The bytes of a child and of an index.

A change to any of them rewrites and redates every child of every site, so they stay as they are.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from html import unescape

import polars as pl

from sitemapkit.protocol import limits
from sitemapkit.protocol.vocabulary import NAMESPACES, PAGE_FIELDS, SITEMAP
from sitemapkit.tables.text import joined

# White space is escaped too, so that each entry and each block keeps to one line.
_REFERENCES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "'": "&apos;",
    "\n": "&#10;",
    "\r": "&#13;",
    "\t": "&#9;",
}
ESCAPES = str.maketrans(_REFERENCES)
NEWS_START, IMAGE_START = "<news:news>", "<image:image>"

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_MARK = re.compile(rb"<\?xml[^>]*>\s*<!-- written by sitemapkit (build|index), format \d+ -->")
_LISTING = re.compile(r"<sitemap><loc>([^<]*)</loc>(?:<lastmod>([^<]*)</lastmod>)?</sitemap>")
_SEALED = re.compile(_LISTING.pattern + "<!-- sha256 ([0-9a-f]{64}) -->")
_URLSET_END, _INDEX_END = "</urlset>\n", "</sitemapindex>\n"


def escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_REFERENCES)


def author(head: bytes) -> str | None:
    """The command that wrote the file that starts so, if one of ours did."""
    return mark[1].decode() if (mark := _MARK.match(head)) else None


def _start(root: str, command: str, prefixes: Iterable[str] = ()) -> str:
    declared = "".join(f' xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in prefixes)
    mark = f"<!-- written by sitemapkit {command}, format 1 -->\n"
    return f'{_DECLARATION}{mark}<{root} xmlns="{SITEMAP}"{declared}>\n'


def room_for_entries() -> int:
    """The bytes that a child has for its entries, whichever extensions they use."""
    return limits.MAX_BYTES - len(_start("urlset", "build", filter(None, NAMESPACES)) + _URLSET_END)


def entry_bytes() -> pl.Expr:
    """Of each row's entry, without rendering it. `loc` is escaped already."""
    fields = (pl.col(name).str.len_bytes() + len(f"<{name}></{name}>") for name in PAGE_FIELDS)
    return pl.sum_horizontal(*fields, pl.col("blocks").str.len_bytes(), len("<url></url>\n"))


def urlsets(rows: pl.DataFrame) -> Iterator[tuple[int, bytes]]:
    """The number of entries and the content for each value of `child`, in order."""
    is_single = rows["child"][0] == rows["child"][-1]
    rows = rows.sort("loc" if is_single else ["child", "loc"], multithreaded=False)
    entries, has_blocks = _entries(rows), rows["blocks"].count() > 0
    sizes = [(len(rows), len(entries))]
    if not is_single:
        totals = rows.group_by("child", maintain_order=True).agg(
            pl.len(), entry_bytes().cast(pl.Int64).sum()
        )
        sizes = totals.drop("child").rows()
    start = 0
    for count, size in sizes:
        body = entries[start : start + size]
        prefixes = [p for p in NAMESPACES if p and has_blocks and f"<{p}:".encode() in body]
        yield (
            count,
            b"".join([_start("urlset", "build", prefixes).encode(), body, _URLSET_END.encode()]),
        )
        start += size


def _entries(rows: pl.DataFrame) -> bytes:
    parts = [pl.lit("<url>")]
    for name in PAGE_FIELDS:
        field = [pl.lit(f"<{name}>"), pl.col(name), pl.lit(f"</{name}>")]
        if not rows[name].has_nulls():
            parts += field
        elif rows[name].count():
            parts.append(pl.concat_str(field))
    if rows["blocks"].count():
        parts.append(pl.col("blocks"))
    parts.append(pl.lit("</url>\n"))
    return joined(rows.select(pl.concat_str(parts, ignore_nulls=True)).to_series())


def indexes(
    dates: Mapping[str, str | None], command: str, digests: Mapping[str, str] | None = None
) -> Iterator[bytes]:
    """As few as hold these URLs, each with its lastmod and the digest of what that date is for."""
    start = _start("sitemapindex", command)
    lines: list[str] = []
    size = frame = len(start + _INDEX_END)
    for url, date in dates.items():
        lastmod = f"<lastmod>{date}</lastmod>" if date else ""
        seal = f"<!-- sha256 {digests[url]} -->" if date and digests and url in digests else ""
        line = f"<sitemap><loc>{url.translate(ESCAPES)}</loc>{lastmod}</sitemap>{seal}\n"
        if len(lines) == limits.MAX_ENTRIES or size + len(line) > limits.MAX_BYTES:
            yield "".join([start, *lines, _INDEX_END]).encode()
            lines, size = [], frame
        lines.append(line)
        size += len(line)
    yield "".join([start, *lines, _INDEX_END]).encode()


def listed(index: bytes) -> dict[str, str | None]:
    """What `indexes` was given for this one."""
    found = _LISTING.findall(index.decode(errors="replace"))
    return {unescape(url): date or None for url, date in found}


def sealed(index: bytes) -> dict[tuple[str, str], str]:
    """The dates that were written with a digest, by URL and digest."""
    found = _SEALED.findall(index.decode(errors="replace"))
    return {(unescape(url), digest): date for url, date, digest in found}
