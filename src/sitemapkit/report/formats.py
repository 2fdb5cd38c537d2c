"""The names of the formats, and how a file's extension picks one."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from sitemapkit.errors import UsageError

if TYPE_CHECKING:
    from sitemapkit.audit.outcome import Outcome

TABLE_FORMATS = ("txt", "csv", "json", "jsonl", "parquet", "xlsx")
# Each is the function `render` of the module `check_<name>`.
CHECK_FORMATS = ("text", "json", "html", "sarif", "junit", "github")
DIFF_FORMATS = ("text", "csv", "json", "jsonl", "parquet", "xlsx")
TREE_FORMATS = ("text", "json", "jsonl", "csv")
BINARY_FORMATS = ("parquet", "xlsx")

_ALIASES = {
    "txt": "text",
    "text": "txt",
    "ndjson": "jsonl",
    "pq": "parquet",
    "htm": "html",
    "xml": "junit",
}


def choose_format(
    formats: Sequence[str], given: str | None, path: str | os.PathLike[str] | None = None
) -> str:
    """The given format, or the one that the path's extension names, or else the first."""
    name = (given or Path(path or "").suffix[1:] or formats[0]).lower()
    if not given and str(path).lower().endswith(".sarif.json"):
        name = "sarif"
    for candidate in (name, _ALIASES.get(name)):
        if candidate in formats:
            return str(candidate)
    problem = f"Unknown format {given!r}" if given else f"Cannot tell the format of {path}"
    raise UsageError(f"{problem}: give --format with one of {', '.join(formats)}")


def render_check(outcome: "Outcome", format: str) -> str:
    """`text` comes with the styles of a terminal."""
    text: str = import_module(f"sitemapkit.report.check_{format}").render(outcome)
    return text
