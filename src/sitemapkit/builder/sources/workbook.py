"""Excel and OpenDocument workbooks. Every visible sheet that has URLs is read."""

from collections.abc import Iterator, Mapping

import polars as pl

from sitemapkit.builder import columns
from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.table import Remarks, Table
from sitemapkit.errors import UsageError, needs_extra


def read_workbook(
    content: bytes, source: str, chosen: Mapping[str, str], remarks: Remarks
) -> Iterator[Table]:
    found = False
    first_headers: list[str] = []
    for name, cells in _sheets(content, source, remarks):
        head = cells.head(table.HEAD_ROWS).fill_null("").rows()
        layout = table.headed_layout(head, chosen) or table.headless_layout(head)
        if layout is None:
            first_headers = first_headers or [*table.likely_headers(head)]
            remarks.warnings.append(f"{name} was left out: it has no column of URLs")
            continue
        found = True
        cells.columns = layout.headers
        for start in range(layout.skipped, len(cells), table.BATCH_ROWS):
            # A cell that holds a date alone is read as its midnight.
            rows = cells.slice(start, table.BATCH_ROWS)
            yield table.numbered(
                name, rows.select(pl.all().str.strip_suffix(" 00:00:00")), start + 1
            )
    if first_headers and not found:
        raise columns.no_urls(source, first_headers)


def _sheets(content: bytes, source: str, remarks: Remarks) -> Iterator[tuple[str, pl.DataFrame]]:
    with needs_extra("excel", "Reading a workbook"):
        import fastexcel

    try:
        workbook = fastexcel.read_excel(content)
        for title in workbook.sheet_names:
            name = f"{source}, sheet {title}" if len(workbook.sheet_names) > 1 else source
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible != "visible":
                remarks.warnings.append(f"{name} was left out: it is hidden")
            elif sheet.width:
                yield name, sheet.to_polars()
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise UsageError(f"{source}: cannot be read as a workbook ({reason})") from error
