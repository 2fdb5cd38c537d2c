"""What fetching and reading found wrong with a file. The audit turns these into findings."""

from collections.abc import Sequence
from typing import NamedTuple

from sitemapkit.errors import SitemapkitError
from sitemapkit.wording import byte_size


class Defect(NamedTuple):
    """One kind of fault, with every place in the file where it was met."""

    rule: str
    message: str
    value: str | None = None
    lines: Sequence[int | None] = (None,)
    entries: Sequence[int | None] = (None,)
    lossy: bool = False
    """Whether URLs may have been lost to it."""

    def __str__(self) -> str:
        line = self.lines[0]
        more = f" and {len(self.lines) - 1:,} more" if len(self.lines) > 1 else ""
        return self.message if line is None else f"line {line:,}{more}: {self.message}"


class UnreadableError(SitemapkitError):
    """Nothing can be read from one file. It fails that file, never the walk."""

    def __init__(
        self, rule: str, message: str, value: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.defect = Defect(rule, message, value, (line,), lossy=True)


def too_large(max_size: int) -> UnreadableError:
    return UnreadableError(
        "file-too-large", f"larger than {byte_size(max_size)}, the limit set by --max-size"
    )
