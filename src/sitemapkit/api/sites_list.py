"""`--targets FILE`: one target a line, or a table with a column of them."""

import csv
import io
import os
import re
from pathlib import Path

from sitemapkit.decoding import text_blocks
from sitemapkit.errors import UsageError
from sitemapkit.fetch.folder import read_file
from sitemapkit.walk.targets import looks_like_domain

# The first of these that a row fills is taken.
_HEADINGS = (
    "target",
    "sitemap",
    "sitemapurl",
    "url",
    "siteurl",
    "website",
    "domain",
    "site",
    "host",
)
# A few host names are too little text to tell more encodings apart.
_ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")
_DELIMITERS = "\t;,|"
_HEADING_WITHIN_LINES = 20
_MOST_BYTES = 256 * 1024 * 1024


def read_targets(file: str | os.PathLike[str]) -> list[str]:
    """Blank lines and `#` comments are left out. `-` is standard input."""
    if file != "-" and not Path(file).exists():
        raise UsageError(f"No such file of targets: {file}")
    data = read_file(None if file == "-" else Path(file), _MOST_BYTES)
    try:
        text = b"".join(text_blocks(io.BytesIO(data), str(file), None, [], _ENCODINGS)).decode()
    except UsageError:
        text = None
    if text is None or "\0" in text:
        raise UsageError(f"{file} is not text. Save it as text or CSV, with one target a line")
    lines = [line for line in text.splitlines() if not _is_comment(line, in_table=True)]
    try:
        cells = _column(lines) or _only_cells(lines)
    except csv.Error as error:
        raise UsageError(f"Cannot read {file}: {error}") from error
    targets = [target for cell in cells if (target := cell.strip().strip("\ufeff\u200b\x1a"))]
    if not targets:
        raise UsageError(f"{file} names no targets")
    return targets


def _column(lines: list[str]) -> list[str] | None:
    """The cells under a known heading, if there is one."""
    for number, line in enumerate(lines[:_HEADING_WITHIN_LINES]):
        # A target is neither a title nor a heading, even a folder that is called `site`.
        first = _only_cell(line)
        if looks_like_domain(first) or os.path.lexists(first) or re.match(r"\w+://", first):
            return None
        delimiter = max(_DELIMITERS, key=line.count)
        names = [_heading(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
        places = [names.index(name) for name in _HEADINGS if name in names]
        if places and len(names) == 1:
            return _only_cells(lines[number + 1 :]) or [""]
        if places:
            body = lines[number + 1 :]
            below = (f"{row}\n" for row in body if not _is_comment(row, min(places) > 0))
            rows = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
            return [_target_in(row, places) for row in rows] or [""]
    return None


def _target_in(row: list[str], places: list[int]) -> str:
    """A site whose sitemap is left blank still has its domain. A lone cell was added by hand."""
    cells = row if len(row) == 1 else [row[place] for place in places if place < len(row)]
    return next((cell for cell in cells if cell.strip()), "")


def _is_comment(line: str, in_table: bool) -> bool:
    """Ahead of the targets' column, `#` may head the rank, or begin a cell such as `#12`."""
    is_cell = in_table and re.match(rf"#[\d{_DELIMITERS}]", line)
    return line.lstrip().startswith("#") and not is_cell


def _heading(cell: str) -> str:
    return re.sub(r"[\s_\"\ufeff-]", "", cell).lower().removesuffix("s")


def _only_cells(lines: list[str]) -> list[str]:
    return [_only_cell(line) for line in lines if not _is_comment(line, in_table=False)]


def _only_cell(line: str) -> str:
    """Without a comment, and without the quotes and empty cells that a spreadsheet adds."""
    return re.split(r"\s#", line)[0].strip().strip(_DELIMITERS + " ").strip("\"'")
