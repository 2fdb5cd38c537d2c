"""JSON and JSON Lines, told apart by their content."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl

from sitemapkit.builder import columns
from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.records import read_records
from sitemapkit.builder.sources.table import FAULT, Table
from sitemapkit.errors import UsageError

_GAP = re.compile(r"[\s,]*")
_ODD_DECIMAL = rb"\s*+:\s*+(?!null|\d+\.(?:0|\d{0,3}[1-9])\s*[,}])"
_DECODER = json.JSONDecoder(parse_float=str)


def read_json(blocks: Iterator[bytes], source: str, url_header: str) -> Iterator[Table]:
    first = next(blocks, b"")
    opening = first.lstrip()
    if opening.startswith(b"["):
        items = _items(chain([opening[1:]], blocks), source)
        yield from read_records(items, source, url_header, unit="item")
    elif opening.startswith(b'"') or _is_row(_line(opening.partition(b"\n")[0]), url_header):
        yield from _json_lines(chain([first], blocks), source, url_header)
    else:
        items = _wrapped_items(b"".join([first, *blocks]), source, url_header)
        yield from read_records(items, source, url_header, unit="item")


def _is_row(value: object, url_header: str) -> bool:
    """As opposed to an object that holds the rows, such as `{"urls": [...]}`."""
    return isinstance(value, dict) and any(
        isinstance(cell, str)
        and (columns.names_urls(key, {}) or columns.names_urls(key, {"loc": url_header}))
        for key, cell in value.items()
    )


def _line(line: bytes) -> Any:
    try:
        return _DECODER.decode(line.decode()) if line.strip() else {}
    except (ValueError, RecursionError) as error:
        return {FAULT: f"not JSON ({getattr(error, 'msg', 'nested too deeply')})"}


def _json_lines(blocks: Iterator[bytes], source: str, url_header: str) -> Iterator[Table]:
    number = 1
    for block in blocks:
        count = block.count(b"\n")
        if (rows := _flat_rows(block, count)) is not None:
            yield table.numbered(source, rows, number, "line")
        else:
            records = map(_line, block[:-1].split(b"\n"))
            yield from read_records(records, source, url_header, number, "line")
        number += count


def _flat_rows(block: bytes, count: int) -> pl.DataFrame | None:
    """Polars is far quicker, but would coerce nested values that differ in shape."""
    if b"[" not in block and block.count(b"{") == count:
        with suppress(pl.exceptions.PolarsError):
            rows = pl.read_ndjson(block, infer_schema_length=None)
            if len(rows) == count and not _respells_numbers(block, rows):
                return rows
    return None


def _respells_numbers(block: bytes, rows: pl.DataFrame) -> bool:
    """Beside a 0.5, Polars reads 1 as 1.0: one new row would change every child."""
    keys = (json.dumps(c.name, ensure_ascii=False).encode() for c in rows if c.dtype.is_float())
    return any(re.search(re.escape(key) + _ODD_DECIMAL, block) for key in keys)


def _items(blocks: Iterator[bytes], source: str) -> Iterator[Any]:
    """The items of an array, a block at a time: the whole would take many times its size."""
    text, count, reason = "", 0, "the array is not closed"
    for block in blocks:
        text, position = text + block.decode(), 0
        while (position := _GAP.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if text[position] == "]":
                if text[position + 1 :].strip() or any(map(bytes.strip, blocks)):
                    raise UsageError(f"{source}: not JSON: more follows the end of the array")
                return
            try:
                item, position = _DECODER.raw_decode(text, position)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "nested too deeply")
                break
            count, reason = count + 1, "the array is not closed"
            yield item
        text = text[position:]
    raise UsageError(f"{source}, item {count + 1:,}: not JSON ({reason})")


def _wrapped_items(content: bytes, source: str, url_header: str) -> Iterator[Any]:
    try:
        whole = _DECODER.decode(content.decode())
    except (ValueError, RecursionError) as error:
        first = _line(content.lstrip().partition(b"\n")[0])
        if isinstance(first, dict) and FAULT not in first:
            raise columns.no_urls(source, list(first)) from error
        raise UsageError(f"{source}: not JSON ({error})") from error
    if _is_row(whole, url_header):
        return iter([whole])
    lists = [value for value in whole.values() if isinstance(value, list) and value]
    if len(lists) != 1:
        raise UsageError(f"{source}: expected an array of pages, or an object with one such array")
    return iter(lists[0])
