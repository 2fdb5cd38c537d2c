"""Rows that cannot go into a sitemap."""

from typing import NamedTuple

from sitemapkit.errors import UsageError
from sitemapkit.protocol.addresses import without_credentials
from sitemapkit.wording import counted, printable, shortened

MOST_KEPT = 1_000
_MOST_SHOWN = 20


class InvalidRow(NamedTuple):
    place: str
    """Such as `pages.csv, row 7`."""
    reason: str
    value: str | None

    def __str__(self) -> str:
        value = f": {shortened(without_credentials(self.value), 120)}" if self.value else ""
        return printable(f"{self.place}: {self.reason}{value}")


class Faults:
    """An exact count, and the first rows."""

    def __init__(self) -> None:
        self.count = 0
        self.rows: list[InvalidRow] = []

    def add(self, count: int, first_rows: list[InvalidRow]) -> None:
        self.count += count
        self.rows += first_rows[: MOST_KEPT - len(self.rows)]


def described(rows: list[InvalidRow], count: int) -> list[str]:
    more = [f"  … and {count - _MOST_SHOWN:,} more"] * (count > _MOST_SHOWN)
    return [*(f"  {row}" for row in rows[:_MOST_SHOWN]), *more]


class InvalidRowsError(UsageError):
    """Nothing was written. `count` is exact, and `rows` holds the first 1,000."""

    def __init__(self, faults: Faults, advice: str) -> None:
        self.count, self.rows = faults.count, faults.rows
        lead = f"{counted(self.count, 'invalid row')}; nothing was written. {advice}"
        super().__init__("\n".join([lead, *described(self.rows, self.count)]))
