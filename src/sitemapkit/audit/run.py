"""One check: the rules, applied to the batches of a walk and then to its tree."""

from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from sitemapkit.audit import visits
from sitemapkit.audit.findings import Findings, Found
from sitemapkit.audit.outcome import Outcome
from sitemapkit.audit.policy import Policy
from sitemapkit.audit.register import listed_pages
from sitemapkit.audit.rule import Fault, Gather
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey
from sitemapkit.read.batch import Batch
from sitemapkit.read.lines import Lines
from sitemapkit.walk.walker import Walk

PageProgress = Callable[[int, int], None]
"""Given the number of pages requested so far, and the number that will be."""


class Digest(NamedTuple):
    found: list[Found]
    gathered: dict[Gather, pl.DataFrame]
    pages: pl.DataFrame
    lines: Lines
    visitable: pl.Series | None


class Audit:
    """Give each `digest` of the walk to `take`, then `conclude` before the walk is closed."""

    def __init__(self, walk: Walk, policy: Policy) -> None:
        self._walk = walk
        self._policy = policy
        self._rules = policy.rules
        self._gathers = list(dict.fromkeys(g for rule in self._rules for g in rule.checks.gathers))
        self._survey = Survey(walk, datetime.now(UTC))
        self._findings = Findings(policy.keep_all)

    def digest(self, batch: Batch) -> Digest:
        scan = Scan(batch, self._walk.files, self._survey.now)
        found = [
            self._findings.reduced(rule, hits, batch)
            for rule in self._rules
            for check in rule.checks.entries
            for hits in check(scan)
            if len(hits.rows)
        ]
        gathered = {g: rows for g in self._gathers if (rows := g(scan)) is not None and len(rows)}
        visitable = visits.visitable(scan) if self._policy.pages else None
        if len(batch.documents) == 1:
            # A large file's digest may wait long for its turn.
            batch.lines.count()
        return Digest(found, gathered, listed_pages(scan), batch.lines, visitable)

    def take(self, digest: Digest) -> None:
        survey = self._survey
        for found in digest.found:
            self._findings.add(found)
        for gather, rows in digest.gathered.items():
            survey.keep(gather, rows)
        if digest.pages.is_empty():
            return
        marks = survey.pages.add(digest.pages)
        if digest.visitable is None and not marks.count():
            return
        pages = digest.pages.with_columns(digest.lines(digest.pages["token"])).drop("token")
        if digest.visitable is not None:
            survey.keep(visits.visitable, pages.filter(digest.visitable & marks.is_null()))
        if marks.count():
            repeats = survey.pages.repeats(pages, marks)
            for rule in self._rules:
                for check in rule.checks.repeats:
                    for hits in check(repeats, survey):
                        self._findings.add_result(rule, hits)

    def conclude(self, page_progress: PageProgress | None = None) -> Outcome:
        walk, findings = self._walk, self._findings
        by_id = {rule.id: rule for rule in self._rules}
        for sitemap in walk.files:
            for defect in sitemap.defects:
                if defect.rule in by_id:
                    findings.add_defect(by_id[defect.rule], sitemap, defect)
        for rule in self._rules:
            for file_check in rule.checks.files:
                for sitemap in walk.files:
                    for fault in file_check(sitemap):
                        findings.add_result(rule, fault)
            for tree_check in rule.checks.tree:
                for result in tree_check(self._survey):
                    findings.add_result(rule, result)
        visited = self._visit_pages(page_progress)
        return Outcome(
            walk.sitemaps,
            walk.complete and not walk.cancel.is_set(),
            self._policy,
            findings.table(),
            findings.counts,
            self._survey.pages.count,
            visited,
        )

    def close(self) -> None:
        self._survey.close()

    def _visit_pages(self, progress: PageProgress | None) -> int:
        walk, done = self._walk, 0
        checks = [(rule, check) for rule in self._rules for check in rule.checks.visits]
        for pages in self._survey.gathered(visits.visitable):
            chosen = visits.sample(pages, self._policy.pages)
            total = chosen.select(pl.len()).collect().item()
            for visit in visits.visit_all(
                chosen, walk.files, walk.options.concurrency, walk.cancel
            ):
                page, done = visit.page, done + 1
                for rule, check in checks:
                    if message := check(visit):
                        fault = Fault(
                            walk.files[page.file], message, page.url, page.line, page.entry
                        )
                        self._findings.add_result(rule, fault)
                if progress:
                    progress(done, total)
        return done


def audited(walk: Walk, policy: Policy, page_progress: PageProgress | None = None) -> Outcome:
    """The whole check of a walk that is open and not yet read."""
    with closing(Audit(walk, policy)) as audit:
        for digest in walk.read(audit.digest):
            audit.take(digest)
        return audit.conclude(page_progress)
