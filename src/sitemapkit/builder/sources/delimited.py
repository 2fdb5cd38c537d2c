"""CSV, TSV and plain lists of URLs."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

import polars as pl

from sitemapkit.builder import columns
from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.table import FAULT, Layout, Table
from sitemapkit.errors import UsageError

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 100_000
_EXTRA = "\0extra"
_OVERFULL = "more cells than the header has; a cell that holds the separator needs quotes"
# Such as #REF! or #N/A: a lost URL, not a comment.
_FORMULA_ERROR = r"^#[¡¿]?\p{Lu}[\p{Lu}\d/]*[!?]?$"
# A comma is part of many URLs, so it takes more than that to make a list a table.
_SECOND_CELL = re.compile(r"\S\t+\S|[,;]\W?\d{4}-\d\d-\d\d(?![\w-]*/)|\S;\d\d?[./]\d\d?[./]\d")
# A cell that has a quote in it, and is not simply a quoted one.
_LOOSE_TSV_CELL = re.compile(rb'(?<![^\t\n])(?! *"(?:[^"\t\n]|"")*+" *[\t\n])[^"\t\n]*+"[^\t\n]*+')


def read_delimited(
    blocks: Iterator[bytes], source: str, chosen: Mapping[str, str], is_table: bool
) -> Iterator[Table]:
    """`is_table` is whether the file's name says so."""
    first = next(blocks, b"")
    text = first[:_HEAD_BYTES].decode(errors="ignore")
    heads = {separator: _head(text, separator) for separator in _SEPARATORS}
    layouts = {s: found for s in heads if (found := table.headed_layout(heads[s][0], chosen))}
    if not layouts:
        layouts = {s: found for s in heads if (found := table.headless_layout(heads[s][0]))}
        if not (is_table or _SECOND_CELL.search(text.lstrip().partition("\n")[0])):
            layouts.clear()
    if not layouts and is_table and text.strip():
        widest = max((table.likely_headers(head) for head, _ in heads.values()), key=len)
        if len(widest) > 1:
            raise columns.no_urls(source, widest)
    separator = max(layouts, key=lambda s: len(layouts[s].headers), default=",")
    layout = layouts.get(separator, Layout(0, ["loc"]))
    lines_above = heads[separator][1][layout.skipped - 1] if layout.skipped else 0
    body = chain([first.split(b"\n", lines_above)[-1]], blocks)
    number = layout.skipped + 1
    is_list = len(layout.headers) == 1
    for block in filter(None, body if is_list else _whole_records(body)):
        if is_list:
            rows = _lines(block, chosen.get("loc", layout.headers[0]))
        else:
            rows = _cells(block, separator, layout.headers, source, number)
        yield table.numbered(source, rows, number)
        number += len(rows)


def _head(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [(cells, reader.line_num) for cells in islice(reader, table.HEAD_ROWS)]
    return [cells for cells, _ in rows], [line for _, line in rows]


def _lines(block: bytes, header: str) -> pl.DataFrame:
    lines = pl.Series(header, [block[:-1]]).cast(pl.String).str.split("\n").explode()
    line = pl.first().str.strip_chars()
    quoted = line.str.starts_with('"') & line.str.ends_with('"')
    unquoted = line.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
    if b'"' in block:
        line = pl.when(quoted).then(unquoted).otherwise(line)
    is_comment = line.str.starts_with("#") & ~line.str.contains(_FORMULA_ERROR)
    return lines.to_frame().select(pl.when(~is_comment).then(line))


def _whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A block that ends inside quotes is joined to the next."""
    held: list[bytes] = []
    quotes = 0
    for block in blocks:
        held.append(block)
        quotes += block.count(b'"') if b'"' in block else 0
        if quotes % 2 == 0:
            yield b"".join(held)
            held = []
    yield b"".join(held)


def _cells(
    block: bytes, separator: str, headers: list[str], source: str, first: int
) -> pl.DataFrame:
    if b'"' in block and separator == "\t" and _is_one_row_a_line(block, len(headers)):
        block = _LOOSE_TSV_CELL.sub(lambda cell: b'"%b"' % cell[0].replace(b'"', b'""'), block)
    if b'"' in block and not _is_well_quoted(block, separator):
        block = _requoted(block, separator, source, first)
    # One column more than the header has, to see the rows that overflow it.
    names = [*headers, _EXTRA]
    own_header = separator.join(map(str, range(len(names)))).encode() + b"\n"
    rows = pl.read_csv(
        own_header + block, separator=separator, infer_schema=False, truncate_ragged_lines=True
    )
    rows.columns = names
    if rows[_EXTRA].null_count() < len(rows):
        overflows = pl.col(_EXTRA).str.strip_chars() != ""
        rows = rows.with_columns(pl.when(overflows).then(pl.lit(_OVERFULL)).alias(FAULT))
    return rows.drop(_EXTRA)


def _is_one_row_a_line(block: bytes, width: int) -> bool:
    """Databases write TSV without quoting, so a quote there must not swallow the next lines."""
    text = pl.Series([block]).cast(pl.String)
    return bool(text.str.contains(rf"^(?:(?:(?:[^\t\n]*\t){{{width - 1}}}[^\t\n]*)?\n)*$").item())


def _is_well_quoted(block: bytes, separator: str) -> bool:
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n{separator}]*)'
    text = pl.Series([block]).cast(pl.String)
    return bool(text.str.contains(rf"^(?:{cell}[\n{separator}])*$").item())


def _requoted(block: bytes, separator: str, source: str, first: int) -> bytes:
    """Polars needs RFC 4180, and people type `5" nails` or a space before a quote."""
    text = re.sub(rf'" +(?=[\n{separator}])', '"', block.decode())
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    try:
        for cells in reader:
            writer.writerow(cells)
            first += 1
    except csv.Error as error:
        cause = "a quote is not closed" + ", or a cell is too long" * ("limit" in str(error))
        raise UsageError(f"{source}, row {first:,}: {cause} ({error})") from error
    return output.getvalue().encode()
