"""The user's choices for a check: which rules count, and how much."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, cast

from sitemapkit.audit.catalogue import RULES, find_rule
from sitemapkit.audit.rule import SEVERITIES, Rule, Severity
from sitemapkit.audit.visits import PageCount
from sitemapkit.errors import UsageError


@dataclass(frozen=True)
class Policy:
    ignored: frozenset[str] = frozenset()
    severities: Mapping[str, Severity] = field(default_factory=dict)
    fail_on: str = "error"
    pages: PageCount = 0
    keep_all: bool = False

    @classmethod
    def of(
        cls,
        ignore: str | Sequence[str],
        severity: Mapping[str, str],
        fail_on: str,
        pages: int | str | None,
        keep_all: bool,
    ) -> Self:
        names = (ignore if isinstance(ignore, str) else ",".join(ignore)).split(",")
        levels = {find_rule(name).id: str(level).lower() for name, level in severity.items()}
        if wrong := set(levels.values()) - set(SEVERITIES):
            raise UsageError(f"A severity is error, warning or note, not {wrong.pop()!r}")
        if fail_on.lower() not in SEVERITIES[:2]:
            raise UsageError(f"--fail-on takes error or warning, not {fail_on!r}")
        count = str(pages or 0).strip().lower()
        if count != "all" and not count.isdecimal():
            raise UsageError(f"--pages takes a number or 'all', not {pages!r}")
        return cls(
            frozenset(find_rule(name).id for name in names if name.strip()),
            cast(dict[str, Severity], levels),
            fail_on.lower(),
            "all" if count == "all" else int(count),
            keep_all,
        )

    @property
    def rules(self) -> list[Rule]:
        return [rule for rule in RULES.values() if rule.id not in self.ignored]

    def severity(self, rule: str) -> Severity:
        return self.severities.get(rule, RULES[rule].severity)

    def fails_on(self, rule: str) -> bool:
        return self.severity(rule) in ("error", self.fail_on)
