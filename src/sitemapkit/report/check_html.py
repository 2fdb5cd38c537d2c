"""A check as one HTML file that needs no script and no other file."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from markupsafe import Markup

from sitemapkit.audit.outcome import Outcome
from sitemapkit.fetch.folder import read_file
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.report import html_views
from sitemapkit.report.html_excerpts import excerpt, source_text
from sitemapkit.report.html_templates import STATIC, environment
from sitemapkit.report.html_views import Bar, View
from sitemapkit.walk.sitemap import Sitemap

_FILES_OF_A_STATUS = 500
_FINDINGS_OF_A_RULE = 50
_EXCERPTS_OF_A_RULE = 3


def render(
    outcome: Outcome,
    charts: Mapping[str, Sequence[Bar]] | None = None,
    text_of: Callable[[Sitemap], bytes] | None = None,
    at: datetime | None = None,
) -> str:
    """The app, which keeps the pages and the bytes, gives more charts and each file's text."""
    findings, everything = outcome.to_polars(), outcome.policy.keep_all
    groups = html_views.issues(
        outcome, findings, len(findings) if everything else _FINDINGS_OF_A_RULE
    )
    _add_sources(groups, outcome.sitemaps, text_of or _local_text)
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


def _add_sources(
    groups: list[View], sitemaps: Sequence[Sitemap], text_of: Callable[[Sitemap], bytes]
) -> None:
    by_url: dict[str, list[View]] = {}
    for finding in (f for group in groups for f in group["findings"][:_EXCERPTS_OF_A_RULE]):
        if finding["line"]:
            by_url.setdefault(finding["sitemap"], []).append(finding)
    for sitemap in (sitemap for sitemap in sitemaps if sitemap.url in by_url):
        text = text_of(sitemap)
        for finding in by_url.pop(sitemap.url):
            finding["source"] = excerpt(text, finding["line"], finding["entry"], finding["value"])


def _local_text(sitemap: Sitemap) -> bytes:
    """A download is not kept and a pipe cannot be read twice, so neither gives any."""
    limit = sitemap.site.options.max_size
    if sitemap.path is None or not sitemap.path.is_file():
        return b""
    try:
        return source_text(read_file(sitemap.path, limit), "", limit)
    except UnreadableError:
        return b""


def _some(sitemaps: Sequence[Sitemap]) -> list[Sitemap]:
    """Counted by status, so that a failure is not crowded out by the healthy files."""
    seen, shown = Counter[str](), []
    for sitemap in sitemaps:
        seen[sitemap.status] += 1
        if seen[sitemap.status] <= _FILES_OF_A_STATUS or sitemap.children:
            shown.append(sitemap)
    return shown
