"""Rows that come as Python objects: from the caller, from JSON or from a database."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, cast

import polars as pl

from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.table import FAULT, Table
from sitemapkit.protocol.vocabulary import PAGE_FIELDS

# How NumPy and pandas print a value that is absent.
_MISSING = ("nan", "NaT", "<NA>")


def read_records(
    records: Iterable[Any], source: str, url_header: str, first: int = 1, unit: str = "row"
) -> Iterator[Table]:
    """Each is a URL, a mapping, a dataclass, a tuple in the protocol's order, or a DataFrame."""
    for are_frames, run in groupby(records, lambda record: isinstance(record, pl.DataFrame)):
        read = _slices if are_frames else partial(_gathered, url_header=url_header)
        for rows in read(run):
            yield table.numbered(source, rows, first, unit)
            first += len(rows)


def text_column(name: str, values: Sequence[Any]) -> pl.Series:
    if not set(map(type, values)) <= {str, type(None)}:
        values = [as_text(value) for value in values]
    try:
        return pl.Series(name, values, pl.String)
    except UnicodeError:
        # Half a surrogate pair becomes a character that the intake refuses by row.
        mended = [
            v and "".join("\0" if "\ud800" <= c <= "\udfff" else c for c in v) for v in values
        ]
        return pl.Series(name, mended, pl.String)


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if getattr(value, "ndim", 0):
        value = list(cast(Iterable[object], value))
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(value, default=as_text, separators=(",", ":")) if value else None
    if str(value) in _MISSING:
        return None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(round(value, 6) if isinstance(value, float) else value)


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    return chain.from_iterable(frame.iter_slices(table.BATCH_ROWS) for frame in frames)


def _gathered(records: Iterator[Any], url_header: str) -> Iterator[pl.DataFrame]:
    while batch := list(islice(records, table.BATCH_ROWS // 2)):
        kinds = set(map(type, batch))
        if kinds == {str}:
            yield text_column(url_header, batch).to_frame()
            continue
        rows = batch if kinds == {dict} else [_as_mapping(record, url_header) for record in batch]
        names = dict.fromkeys(chain.from_iterable(rows)) or [url_header]
        yield pl.DataFrame([text_column(str(n), [row.get(n) for row in rows]) for n in names])


def _as_mapping(record: Any, url_header: str) -> Mapping[str, Any]:
    if isinstance(record, Mapping):
        return record
    if hasattr(record, "_asdict"):
        return dict(record._asdict())
    if dataclasses.is_dataclass(record) and not isinstance(record, type):
        return dataclasses.asdict(record)
    if not isinstance(record, tuple | list):
        return {url_header: record}
    if len(record) > len(PAGE_FIELDS):
        return {url_header: record[0], FAULT: f"more values than {', '.join(PAGE_FIELDS)}"}
    return dict(zip((url_header, *PAGE_FIELDS[1:]), record, strict=False))
