"""Where in a file something is, and repairs that report where they were made."""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl


class Place(NamedTuple):
    """The start of a stretch of bytes, from which its entries are numbered."""

    line: int = 1
    entry_end: bytes = b"</url>"


class Occurrences(NamedTuple):
    """In the order of the fields of a `Defect`."""

    value: str
    lines: list[int]
    entries: list[int]


def replace_all(
    data: bytes, pattern: re.Pattern[bytes], replacement: Callable[[bytes], bytes], start: Place
) -> tuple[bytes, list[Occurrences]]:
    """Replace what the pattern's one group matches, which must not span lines. The rest is UTF-8.

    A file may need this in every entry, so the work for each match stays out of Python.
    """
    parts = pattern.split(data)
    if len(parts) == 1:
        return data, []
    between, matches = pl.Series(parts[:-1:2]).cast(pl.String), parts[1::2]
    lines, entries = (
        between.str.count_matches(mark, literal=True).cum_sum() + first
        for mark, first in (("\n", start.line), (start.entry_end.decode(), 1))
    )
    replacements = {match: replacement(match) for match in set(matches)}
    parts[1::2] = map(replacements.__getitem__, matches)
    places = pl.DataFrame({"match": matches, "line": lines, "entry": entries})
    # Several in one entry on one line are one defect.
    position = pl.col("line") + pl.col("entry")
    places = places.filter(position.ne_missing(position.shift()))
    return b"".join(parts), [
        Occurrences(_shown(match, replacements[match]), *where)
        for match, *where in places.group_by("match", maintain_order=True).all().iter_rows()
    ]


def _shown(match: bytes, replacement: bytes) -> str:
    try:
        return match[:40].decode()
    except UnicodeDecodeError:
        return replacement[:40].decode(errors="replace")
