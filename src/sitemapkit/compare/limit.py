"""`--max-removed`."""

import re
from decimal import Decimal
from typing import NamedTuple, Self

from sitemapkit.errors import UsageError


class RemovalLimit(NamedTuple):
    amount: Decimal
    is_percentage: bool

    @classmethod
    def of(cls, given: int | str) -> Self:
        text = str(given).strip()
        if share := re.fullmatch(r"(\d{1,3}(?:\.\d+)?|\.\d+) ?%", text):
            return cls(Decimal(share[1]), True)
        if re.fullmatch(r"\d+|\d{1,3}(?:,\d{3})+", text):
            return cls(Decimal(text.replace(",", "")), False)
        raise UsageError(
            f"--max-removed takes a count such as 500 or a share such as 10%, not {given!r}"
        )

    def __str__(self) -> str:
        return f"{self.amount}{'%' * self.is_percentage}"

    def is_passed(self, removed: int, old_pages: int) -> bool:
        return removed > (self.amount * old_pages / 100 if self.is_percentage else self.amount)
