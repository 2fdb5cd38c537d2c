"""A check as one HTML file that needs no script and no other file."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from markupsafe import Markup

from sitemapkit.audit.outcome import Outcome
from sitemapkit.report import html_views
from sitemapkit.report.html_excerpts import SourceLine
from sitemapkit.report.html_templates import STATIC, environment
from sitemapkit.report.html_views import Bar, View
from sitemapkit.walk.sitemap import Sitemap

_FILES_OF_A_STATUS = 500
_FINDINGS_OF_A_RULE = 50
_EXCERPTS_OF_A_RULE = 3


def render(
    outcome: Outcome,
    charts: Mapping[str, Sequence[Bar]] | None = None,
    source: Callable[[View], list[SourceLine]] | None = None,
    at: datetime | None = None,
) -> str:
    """The app, which keeps the pages and the bytes, adds its `charts` and each `source`."""
    findings, everything = outcome.to_polars(), outcome.policy.keep_all
    groups = html_views.issues(
        outcome, findings, len(findings) if everything else _FINDINGS_OF_A_RULE
    )
    if source:
        for finding in (f for group in groups for f in group["findings"][:_EXCERPTS_OF_A_RULE]):
            finding["source"] = source(finding)
    by_file = html_views.findings_by_file(outcome)
    files = outcome.sitemaps if everything else _some(outcome.sitemaps)
    style = (STATIC / "report.css").read_text("utf-8")
    return (
        environment()
        .get_template("report.html")
        .render(
            names=list(dict.fromkeys(sitemap.site.name for sitemap in outcome.sitemaps)),
            at=at or datetime.now(UTC),
            style=Markup(style),
            style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
            verdict=html_views.verdict(outcome),
            counts=outcome.counts,
            checklist=outcome.checklist,
            charts=charts or {"sitemap": html_views.by_child(outcome)},
            groups=groups,
            rows=[html_views.sitemap_row(sitemap, by_file) for sitemap in files],
            not_run=outcome.not_run,
        )
    )


def _some(sitemaps: Sequence[Sitemap]) -> list[Sitemap]:
    """Counted by status, so that a failure is not crowded out by the healthy files."""
    seen, shown = Counter[str](), []
    for sitemap in sitemaps:
        seen[sitemap.status] += 1
        if seen[sitemap.status] <= _FILES_OF_A_STATUS or sitemap.children:
            shown.append(sitemap)
    return shown
