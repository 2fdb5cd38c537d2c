"""What every source gives, and how rows of cells under a title and a header become that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from sitemapkit.builder import columns
from sitemapkit.protocol.values import CHANGEFREQS

BATCH_ROWS = 100_000
# How far down a header may lie.
HEAD_ROWS = 50
# Columns that a source may add: each row's number, its file, and what makes it unusable.
ROW, FILE, FAULT = "\0row", "\0file", "\0fault"

_URL = re.compile(r"(?i:https?://|www\.)\S|/(?!\s)|[a-z][\w-]+/[\w./%-]*$|[\w-]+\.html?$")
_BY_CONTENT = {
    "loc": _URL,
    "lastmod": re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d"),
    "changefreq": re.compile(f"(?:{'|'.join(CHANGEFREQS)})$", re.IGNORECASE),
    "priority": re.compile(r"(?:0?[.,]\d+|[01](?:[.,]0+)?)$"),
}


class Table(NamedTuple):
    """Some rows of a source, under the source's own headers."""

    source: str
    rows: pl.DataFrame
    unit: str = "row"
    repairs: bool = False
    """Whether a page keeps its place when its lastmod, changefreq or priority is unusable."""


@dataclass
class Remarks:
    """What the summary must say about the sources."""

    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """The pages of a folder that belong in no sitemap, by reason."""


class Layout(NamedTuple):
    skipped: int
    """The rows above the data."""
    headers: list[str]


def numbered(source: str, rows: pl.DataFrame, first: int, unit: str = "row") -> Table:
    return Table(source, rows.with_row_index(ROW, first), unit)


def headed_layout(head: Sequence[Sequence[str]], chosen: Mapping[str, str]) -> Layout | None:
    """The widest row that names a column of URLs before they begin: a title may name one too."""
    layout, best = None, (0, False)
    for number, cells in enumerate(head):
        if has_url(cells):
            if layout:
                break
            continue
        place = next((n for n, cell in enumerate(cells) if columns.names_urls(cell, chosen)), None)
        if place is None:
            continue
        rank = (_filled(cells), columns.plain(cells[place]) in ("loc", "url", "address"))
        # What lies above a header is skipped, so it must not be data.
        has_data_above = any(
            has_url(row[place : place + 1]) and _filled(row) >= rank[0] for row in head[:number]
        )
        if rank > best and not has_data_above:
            layout, best = Layout(number + 1, distinct_headers(cells)), rank
    return layout


def headless_layout(head: Sequence[Sequence[str]]) -> Layout | None:
    """For a table that starts with its data, if each cell there shows what it is."""
    first = next((cells for cells in head if any(map(str.strip, cells))), ())
    headers = [""] * max(map(len, head), default=0)
    for cells in head if has_url(first) else ():
        for place, cell in enumerate(map(str.strip, cells)):
            if cell and not headers[place]:
                kinds = (name for name, pattern in _BY_CONTENT.items() if pattern.match(cell))
                if (kind := next(kinds, None)) is None or kind in headers:
                    return None
                headers[place] = kind
    return Layout(0, distinct_headers(headers)) if "loc" in headers else None


def likely_headers(head: Sequence[Sequence[str]]) -> Sequence[str]:
    """For a message: the row above the first URL."""
    filled = [cells for cells in head if any(cells)] or [()]
    return filled[max(next((n for n, cells in enumerate(filled) if has_url(cells)), 0) - 1, 0)]


def has_url(cells: Sequence[str]) -> bool:
    return any(_URL.match(cell.strip()) for cell in cells)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def distinct_headers(cells: Sequence[str]) -> list[str]:
    """A DataFrame needs distinct names. Added spaces leave a repeat recognisable as one."""
    headers: dict[str, None] = {}
    for cell in map(str.strip, cells):
        while cell in headers or not cell:
            cell += " "
        headers[cell] = None
    return list(headers)
