"""The result of a check, as data."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import polars as pl

from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.checklist import ChecklistLine, checklist
from sitemapkit.audit.findings import Finding
from sitemapkit.audit.policy import Policy
from sitemapkit.audit.rule import SEVERITIES
from sitemapkit.audit.visits import can_visit
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import counted


@dataclass(eq=False)
class Outcome:
    sitemaps: list[Sitemap] = field(repr=False)
    """Each index followed by what it lists."""
    complete: bool
    """False if a file failed, was cut short or was skipped without being left out."""
    policy: Policy = field(repr=False)
    kept: pl.DataFrame = field(repr=False)
    """The findings, with each file as its `number`."""
    tallies: Mapping[tuple[str, int], int] = field(repr=False)
    """The exact number of findings for each rule and file `number`."""
    url_count: int
    pages_requested: int

    @property
    def verdict(self) -> Literal["pass", "fail"]:
        """About the findings alone; see `ok`."""
        return "fail" if any(map(self.policy.fails_on, self.rules)) else "pass"

    @property
    def ok(self) -> bool:
        """Passed and complete: the command exits with 0."""
        return self.verdict == "pass" and self.complete

    @cached_property
    def rules(self) -> dict[str, int]:
        """The exact number of findings for each rule that has any, the gravest first."""
        totals = Counter[str]()
        for (rule, _), count in self.tallies.items():
            totals[rule] += count
        found = (rule for rule in RULES if rule in totals)
        ordered = sorted(found, key=lambda rule: SEVERITIES.index(self.policy.severity(rule)))
        return {rule: totals[rule] for rule in ordered}

    @cached_property
    def counts(self) -> dict[str, int]:
        by_severity = {
            f"{level}s": sum(n for r, n in self.rules.items() if self.policy.severity(r) == level)
            for level in SEVERITIES
        }
        return {"sitemaps": len(self.sitemaps), "urls": self.url_count, **by_severity}

    @cached_property
    def findings(self) -> list[Finding]:
        """The first 20 for each rule and file, unless all were asked for."""
        return [Finding(*row) for row in self.to_polars().iter_rows()]

    @cached_property
    def checklist(self) -> list[ChecklistLine]:
        return checklist(self.sitemaps, self.rules, self.not_run)

    @cached_property
    def not_run(self) -> dict[str, str]:
        """The rules that did not run on every target, each with the reason."""
        sites = {sitemap.site for sitemap in self.sitemaps}
        lacks = {}
        if not all(site.has_robots for site in sites):
            lacks["robots"] = "they need the whole site: its URL, or its root folder"
        if not self.policy.pages:
            lacks["pages"] = "they need --pages"
        elif not all(map(can_visit, sites)):
            lacks["pages"] = "they need the whole site: its URL, or its folder"
        elif not self.pages_requested:
            lacks["pages"] = "no listed page may be requested"
        if not all(site.origin for site in sites):
            lacks["address"] = "they need the file's public address (--base-url)"
        unmet = {rule.id: lacks[rule.needs] for rule in RULES.values() if rule.needs in lacks}
        return unmet | dict.fromkeys(sorted(self.policy.ignored), "ignored")

    @property
    def summary(self) -> str:
        """The verdict in one line."""
        word = "FAIL" if self.verdict == "fail" else "PASS" if self.complete else "INCOMPLETE"
        found = ", ".join(counted(self.counts[f"{level}s"], level) for level in SEVERITIES)
        sizes = [counted(len(self.sitemaps), "sitemap"), counted(self.url_count, "URL")]
        if self.policy.pages:
            sizes.append(f"{counted(self.pages_requested, 'page')} checked")
        text = f"{word}: {found}; {', '.join(sizes)}"
        if lost := sum(sitemap.status in ("failed", "partial") for sitemap in self.sitemaps):
            text += f"; {counted(lost, 'file')} could not be read in full"
        if left := sum(s.status == "skipped" and s.skip != "repeat" for s in self.sitemaps):
            text += (
                f"; {counted(left, 'child sitemap remains', 'child sitemaps remain')} to be checked"
            )
        return text

    def to_polars(self) -> pl.DataFrame:
        """`findings` as a table: by rule, then in the order of the tree and of the lines."""
        files = pl.DataFrame(
            [(s.number, place, s.url) for place, s in enumerate(self.sitemaps)],
            {"file": pl.UInt32, "place": pl.UInt32, "sitemap": pl.String},
            orient="row",
        )
        rules = pl.DataFrame(
            [(rule, rank, self.policy.severity(rule)) for rank, rule in enumerate(self.rules)],
            {"rule": pl.String, "rank": pl.UInt32, "severity": pl.String},
            orient="row",
        )
        rows = self.kept.join(files, "file", maintain_order="left")
        rows = rows.join(rules, "rule", maintain_order="left").sort(
            "rank", "place", maintain_order=True
        )
        without_passwords = pl.col("value", "message").str.replace_all(
            r"//[^/?#\s]*:[^/?#\s]*@", "//"
        )
        return rows.select("rule", "severity", "sitemap", "line", "entry", without_passwords)

    def to_dict(self) -> dict[str, Any]:
        return self.overview() | {"findings": self.to_polars().to_dicts()}

    def overview(self) -> dict[str, Any]:
        """`to_dict` without the findings."""
        return {
            "verdict": self.verdict,
            "complete": self.complete,
            "summary": self.summary,
            "counts": self.counts,
            "rules": self.rules,
            "not_run": self.not_run,
            "pages_requested": self.pages_requested,
            "checklist": [line._asdict() for line in self.checklist],
            "sitemaps": [sitemap.to_dict() for sitemap in self.sitemaps],
        }
