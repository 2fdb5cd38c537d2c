"""A check in the words and shapes in which a page shows it. The app's API gives the same."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.outcome import Outcome
from sitemapkit.audit.rule import SEVERITIES
from sitemapkit.protocol.defects import Defect
from sitemapkit.report.tree_text import short_name
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import counted

View = dict[str, Any]

_BARS = 7


class Bar(NamedTuple):
    label: str
    count: int  # type: ignore[assignment]
    value: str | None = None
    """What to filter the URLs by, to see these."""


def is_waiting(sitemap: Sitemap) -> bool:
    """Whether it would be read if it were asked for."""
    return sitemap.skip in ("asked", "cancelled")


def verdict(outcome: Outcome) -> View:
    counts, sitemaps = outcome.counts, outcome.sitemaps
    left = sum(s.status == "skipped" and s.skip != "repeat" for s in sitemaps)
    lost = sum(s.status in ("failed", "partial") for s in sitemaps)
    remarks = []
    if lost:
        remarks.append(f"{counted(lost, 'file')} could not be read in full.")
    if left:
        remain = counted(left, "child sitemap remains", "child sitemaps remain")
        remarks.append(f"{remain} to be checked.")
    if outcome.verdict == "fail":
        level = "error" if counts["errors"] else "warning"
        tone, headline = "error", f"{counted(counts[f'{level}s'], level)} to fix"
    elif not any(sitemap.was_read for sitemap in sitemaps):
        tone, headline = "open", "Nothing was read"
    elif remarks or not outcome.complete:
        tone, headline = "open", "No errors so far"
    else:
        tone, headline = "good", "No errors"
        remarks.append("Every file was read in full.")
    return {
        "tone": tone,
        "headline": headline,
        "detail": " ".join(remarks) or "Every file was read in full." * outcome.complete,
        "waiting": sum(map(is_waiting, sitemaps)),
    }


def findings_by_file(outcome: Outcome) -> dict[int, Counter[str]]:
    """For each file `number`, its findings by severity."""
    totals: dict[int, Counter[str]] = {}
    for (rule, file), count in outcome.tallies.items():
        totals.setdefault(file, Counter())[outcome.policy.severity(rule)] += count
    return totals


def sitemap_row(sitemap: Sitemap, findings: Mapping[int, Counter[str]]) -> View:
    found = findings.get(sitemap.number, Counter())
    return sitemap.to_dict() | {
        "name": short_name(sitemap),
        "depth": sitemap.depth,
        "outcome": _outcome(sitemap),
        "waiting": is_waiting(sitemap),
        "findings": {level: found[level] for level in SEVERITIES},
    }


def _outcome(sitemap: Sitemap) -> str:
    if is_waiting(sitemap):
        return "Not checked yet"
    if sitemap.skip:
        # Without the option of the command line that the cause points to.
        return f"Skipped: {(sitemap.cause or '').partition(' (see --')[0]}"
    if sitemap.status == "read":
        text = f"Read, after a redirect to {sitemap.address}" if sitemap.redirects else "Read"
        repair = next((d for d in sitemap.defects if d.rule == "malformed-xml"), None)
        return f"{text}. {_in_words(repair)}" if repair else text
    cause = next((_in_words(d) for d in sitemap.defects if str(d) == sitemap.cause), sitemap.cause)
    text = (cause or "")[:1].upper() + (cause or "")[1:]
    return f"Read in part. {text}" if sitemap.status == "partial" else text


def _in_words(defect: Defect) -> str:
    if defect.rule == "not-a-sitemap":
        return f"Not a sitemap: {defect.message}"
    return f"Malformed XML, {defect}" if defect.rule == "malformed-xml" else str(defect)


def issues(
    outcome: Outcome,
    findings: pl.DataFrame,
    limit: int,
    offset: int = 0,
    rule: str | None = None,
    sitemap: Sitemap | None = None,
) -> list[View]:
    """A group for each rule, the gravest first, with some of the findings that were kept."""
    totals, files = Counter[str](), Counter[str]()
    for (name, file), count in outcome.tallies.items():
        if rule in (None, name) and (sitemap is None or sitemap.number == file):
            totals[name] += count
            files[name] += 1
    if sitemap:
        findings = findings.filter(pl.col("sitemap") == sitemap.url)
    kept = findings.partition_by("rule", as_dict=True)
    return [
        RULES[name].to_dict()
        | {
            "severity": outcome.policy.severity(name),
            "count": totals[name],
            "files": files[name],
            "kept": len(rows := kept.get((name,), findings.clear())),
            "findings": rows.slice(offset, limit).to_dicts(),
        }
        for name in outcome.rules
        if name in totals
    ]


def largest(bars: Iterable[Bar], total: int) -> list[Bar]:
    """The first few, and the rest as one."""
    ranked = sorted(bars, key=lambda bar: -bar.count)
    shown = ranked if len(ranked) <= _BARS else ranked[: _BARS - 1]
    rest = total - sum(bar.count for bar in shown)
    return [*shown, Bar("All others", rest)] if rest else shown


def by_child(outcome: Outcome) -> list[Bar]:
    files = [s for s in outcome.sitemaps if s.entries and s.kind != "sitemapindex"]
    files.sort(key=lambda sitemap: -sitemap.entries)
    bars = (Bar(short_name(s), s.entries, s.url) for s in files[: _BARS + 1])
    return largest(bars, sum(sitemap.entries for sitemap in files))
