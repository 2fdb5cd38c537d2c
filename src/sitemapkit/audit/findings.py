"""Findings: counted exactly, and kept as a table of the first few for each rule and file."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from sitemapkit.audit.rule import Fault, Hits, Rule, Severity
from sitemapkit.protocol.defects import Defect
from sitemapkit.read.batch import Batch
from sitemapkit.tables.text import compacted
from sitemapkit.walk.sitemap import Sitemap

KEPT_FOR_A_RULE_AND_FILE = 20
_SCHEMA = pl.Schema(
    {
        "rule": pl.String(),
        "file": pl.UInt32(),
        "line": pl.UInt32(),
        "entry": pl.UInt32(),
        "value": pl.String(),
        "message": pl.String(),
    }
)


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    sitemap: str
    """The file that holds the offending element."""
    line: int | None
    entry: int | None
    """The entry's number in that file, counting from 1."""
    value: str | None
    message: str


class Found(NamedTuple):
    """Some hits of one rule, in a form that no longer holds their batch in memory."""

    rule: Rule
    counts: dict[int, int]
    """By file."""
    rows: pl.DataFrame


class Findings:
    def __init__(self, keep_all: bool) -> None:
        self.counts = Counter[tuple[str, int]]()
        """By rule and file."""
        self._most = None if keep_all else KEPT_FOR_A_RULE_AND_FILE
        self._frames = [_SCHEMA.to_frame()]
        self._rows: list[tuple[Any, ...]] = []
        self._values_met: set[tuple[str, int, str]] = set()

    def reduced(self, rule: Rule, hits: Hits, batch: Batch | None = None) -> Found:
        """Safe on any thread."""
        rows = hits.rows
        if batch:
            rows = rows.with_columns(batch.slots["file"].gather(rows["slot"]))
        if rule.once_a_value:
            rows = rows.unique(["file", "value"], keep="first", maintain_order=True)
        if rows["file"].min() == rows["file"].max():
            counts = {rows["file"][0]: len(rows)}
            rows = rows if self._most is None or rule.once_a_value else rows.head(self._most)
        else:
            counts = dict(rows["file"].value_counts().iter_rows())
            rows = rows if rule.once_a_value else self._first(rows, "file")
        rows = batch.located(rows) if batch else rows
        message = pl.lit(hits.message) if isinstance(hits.message, str) else hits.message
        rows = rows.with_columns(rule=pl.lit(rule.id), message=message).select(_SCHEMA.names())
        return Found(rule, counts, compacted(rows.cast(_SCHEMA)))

    def add(self, found: Found) -> None:
        if found.rule.once_a_value:
            for row in found.rows.iter_rows():
                if (key := (row[0], row[1], row[4])) not in self._values_met:
                    self._values_met.add(key)
                    self._add_row(row)
            return
        self.counts.update({(found.rule.id, file): n for file, n in found.counts.items()})
        self._frames.append(found.rows)

    def add_result(self, rule: Rule, result: Fault | Hits) -> None:
        if isinstance(result, Fault):
            place = (result.sitemap.number, result.line, result.entry)
            self._add_row((rule.id, *place, result.value, result.message))
        elif len(result.rows):
            self.add(self.reduced(rule, result))

    def add_defect(self, rule: Rule, sitemap: Sitemap, defect: Defect) -> None:
        if rule.at_listing:
            self.add_result(rule, Fault.in_listing(sitemap, defect.message))
            return
        self.counts[rule.id, sitemap.number] += len(defect.lines)
        for line, entry in zip(defect.lines[: self._most], defect.entries, strict=False):
            self._rows.append((rule.id, sitemap.number, line, entry, defect.value, defect.message))

    def table(self) -> pl.DataFrame:
        rows = pl.concat([*self._frames, pl.DataFrame(self._rows, _SCHEMA, orient="row")])
        if rows.is_empty():
            return rows
        return self._first(rows.sort("file", "line", "entry", maintain_order=True), "rule", "file")

    def _add_row(self, row: tuple[Any, ...]) -> None:
        self.counts[row[:2]] += 1
        if self._most is None or self.counts[row[:2]] <= self._most:
            self._rows.append(row)

    def _first(self, rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
        if self._most is None or len(rows) <= self._most:
            return rows
        return rows.filter(pl.int_range(pl.len()).over(keys) < self._most)
