"""A check as text: the tree, the findings by rule, the checklist and the verdict."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from click import style

from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.findings import Finding
from sitemapkit.audit.outcome import Outcome
from sitemapkit.report.tree_text import tree_lines
from sitemapkit.wording import counted, printable, shortened

SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}

_STATUS_COLOURS = {"passed": "green", "failed": "red"}
_SHOWN_FOR_A_RULE = 10
_SHOWN_FOR_A_FILE = 5


def render(outcome: Outcome) -> str:
    sections = (
        tree_lines(outcome.sitemaps, condensed=not outcome.policy.keep_all),
        *_rule_sections(outcome),
        _checklist(outcome),
        [style(outcome.summary, fg="green" if outcome.ok else "red", bold=True)],
    )
    return "\n\n".join("\n".join(section) for section in sections)


def describe(finding: Finding) -> str:
    """The message with the offending value, safe to print on one line."""
    message, value = finding.message, finding.value
    if value and value not in message and value != finding.sitemap:
        message = f"{message}: {shortened(value)}"
    return printable(shortened(message, 600))


def _rule_sections(outcome: Outcome) -> Iterator[list[str]]:
    table = outcome.to_polars()
    files = Counter(rule for rule, _ in outcome.tallies)
    # In a file without line breaks, the line says nothing.
    shares_line = pl.col("entry").n_unique().over("rule", "sitemap", "line") > 1
    if not outcome.policy.keep_all:
        table = table.filter(pl.int_range(pl.len()).over("rule", "sitemap") < _SHOWN_FOR_A_FILE)
        table = table.filter(pl.int_range(pl.len()).over("rule") < _SHOWN_FOR_A_RULE)
    table = table.with_columns(numbered=shares_line | (pl.col("line") < pl.col("entry")))
    for (rule,), rows in table.partition_by("rule", as_dict=True).items():
        severity, count = outcome.policy.severity(rule), outcome.rules[rule]
        extent = counted(count, "finding") + (
            f" in {files[rule]:,} files" if files[rule] > 1 else ""
        )
        lines = [
            f"{style(f'{severity} {rule}', fg=SEVERITY_COLOURS[severity], bold=True)}  {extent}"
        ]
        for *row, numbered in rows.iter_rows():
            finding = Finding(*row)
            place = printable(shortened(finding.sitemap)) + (
                f":{finding.line}" if finding.line else ""
            )
            entry = f" (entry {finding.entry:,})" if numbered else ""
            lines.append(f"  {style(place + entry, dim=True)}  {describe(finding)}")
        if count > len(rows):
            lines.append(style(f"  … {count - len(rows):,} more (--all lists them)", dim=True))
        yield [*lines, f"  {style('Fix:', bold=True)} {RULES[rule].fix}"]


def _checklist(outcome: Outcome) -> Iterator[str]:
    yield style("Checklist", bold=True)
    for line in outcome.checklist:
        detail = style(f"  ({line.detail})", dim=True) if line.detail else ""
        status = style(f"{line.status:11}", fg=_STATUS_COLOURS.get(line.status))
        yield f"  {status}  {line.title}{detail}"
    by_reason: dict[str, list[str]] = {}
    for rule, reason in outcome.not_run.items():
        if outcome.policy.pages or RULES[rule].needs != "pages":
            by_reason.setdefault(reason, []).append(rule)
    for reason, rules in by_reason.items():
        yield style(f"Not run: {', '.join(rules)} ({reason})", dim=True)
