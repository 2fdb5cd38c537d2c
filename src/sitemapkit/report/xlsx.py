"""Tables as Excel workbooks, in which every cell is text and nothing is cut off."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

import polars as pl

from sitemapkit.errors import UsageError, needs_extra
from sitemapkit.report.tables import as_json_text
from sitemapkit.tables.spill import Spill

SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_WIDTHS = {"loc": 70, "sitemap": 45, "lastmod": 26}


def write_xlsx(frames: Iterable[pl.DataFrame], schema: pl.Schema, stream: BinaryIO) -> None:
    with needs_extra("excel", "Writing xlsx"):
        from rustpy_xlsxwriter import write_worksheets

    as_text = pl.Schema(dict.fromkeys(schema, pl.String()))
    # The sheets must be named before the first is written.
    with closing(Spill(as_text)) as table:
        for frame in frames:
            for cells in _cells(frame):
                table.add(cells)
        rows, height = table.scan(), SHEET_ROWS - 1
        sheets: dict[str, Any] = {"URLs": as_text.to_frame()}
        for number, start in enumerate(range(0, table.rows, height), 1):
            sheets[f"URLs {number}" if start else "URLs"] = _records(rows.slice(start, height))
        with _as_os_errors():
            write_worksheets(
                list(sheets.items()),
                stream,
                freeze_panes={"general": {"row": 1}},
                bold_headers=True,
                column_widths={"general": {name: _WIDTHS.get(name, 12) for name in schema}},
            )


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """The writer reports a full or absent temporary folder by a panic, which has no class here."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ not in ("PanicException", "RuntimeError"):
            raise
        raise OSError(f"Cannot write the workbook: {error}. Is there room in TMPDIR?") from error


def _records(rows: pl.LazyFrame) -> Iterator[dict[str, Any]]:
    for batch in rows.collect_batches():
        yield from batch.iter_rows(named=True)


def _cells(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """A page whose lists overflow a cell goes on in further rows, as a repeated page does."""
    cells = pl.DataFrame(
        [as_json_text(c) if c.dtype.is_nested() else c.cast(pl.String) for c in frame]
    )
    too_long = cells.select(pl.any_horizontal(pl.all().str.len_chars() > _CELL_CHARACTERS))
    start = 0
    for position in too_long.to_series().arg_true():
        yield cells[start:position]
        for half in _halves(frame[position]):
            yield from _cells(half)
        start = position + 1
    yield cells[start:]


def _halves(row: pl.DataFrame) -> list[pl.DataFrame]:
    lists = [name for name, dtype in row.schema.items() if isinstance(dtype, pl.List)]
    divisible = [name for name in lists if (row[name].list.len()[0] or 0) > 1]
    if not divisible:
        raise UsageError(
            f"A value of {row[0, 0][:100]} is longer than Excel's {_CELL_CHARACTERS:,} characters "
            "a cell: choose another format"
        )
    columns = pl.col(divisible)
    middle = columns.list.len() // 2
    others = [pl.lit(None, row.schema[name]).alias(name) for name in lists if name not in divisible]
    return [
        row.with_columns(columns.list.head(middle)),
        row.with_columns(columns.list.slice(middle), *others),
    ]
