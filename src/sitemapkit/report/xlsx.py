"""Tables as Excel workbooks, in which every cell is text and nothing is cut off."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import polars as pl

from sitemapkit.errors import UsageError, needs_extra
from sitemapkit.report.tables import as_json_text

SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_WIDTHS = {"loc": 70, "sitemap": 45, "lastmod": 26}


def write_xlsx(frames: Iterable[pl.DataFrame], schema: pl.Schema, stream: BinaryIO) -> None:
    with needs_extra("excel", "Writing xlsx"):
        import xlsxwriter

    workbook = xlsxwriter.Workbook(stream, {"constant_memory": True, "use_zip64": True})
    sheet, row_number = _new_sheet(workbook, schema), 1
    for frame in frames:
        for row in _rows(frame):
            if row_number == SHEET_ROWS:
                sheet, row_number = _new_sheet(workbook, schema), 1
            for column_number, cell in enumerate(row):
                if cell:
                    sheet.write_string(row_number, column_number, cell)
            row_number += 1
    workbook.close()


def _new_sheet(workbook: Any, schema: pl.Schema) -> Any:
    count = len(workbook.worksheets())
    sheet = workbook.add_worksheet(f"URLs {count + 1}" if count else "URLs")
    sheet.freeze_panes(1, 0)
    for number, name in enumerate(schema):
        sheet.set_column(number, number, _WIDTHS.get(name, 12))
    sheet.write_row(0, 0, list(schema), workbook.add_format({"bold": True}))
    return sheet


def _rows(frame: pl.DataFrame) -> Iterator[tuple[str | None, ...]]:
    """A page whose lists overflow a cell goes on in further rows, as a repeated page does."""
    cells = pl.DataFrame(
        [as_json_text(c) if c.dtype.is_nested() else c.cast(pl.String) for c in frame]
    )
    too_long = cells.select(pl.any_horizontal(pl.all().str.len_chars() > _CELL_CHARACTERS))
    start = 0
    for position in too_long.to_series().arg_true():
        yield from cells[start:position].iter_rows()
        for half in _halves(frame[position]):
            yield from _rows(half)
        start = position + 1
    yield from cells[start:].iter_rows()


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
