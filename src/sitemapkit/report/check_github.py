"""A check as GitHub Actions workflow commands, which become annotations."""

from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.outcome import Outcome
from sitemapkit.report.check_text import describe
from sitemapkit.report.ci import local_paths
from sitemapkit.wording import printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(outcome: Outcome) -> str:
    paths, lines = local_paths(outcome), []
    for finding in outcome.findings:
        properties = {"title": finding.rule}
        place = printable(finding.sitemap) + (f":{finding.line}" if finding.line else "")
        if finding.sitemap in paths:
            line = {"line": str(finding.line)} if finding.line else {}
            properties = {"file": printable(paths[finding.sitemap]), **line, **properties}
        message = f"{place}: {describe(finding)}\nFix: {RULES[finding.rule].fix}"
        written = ",".join(f"{k}={v.translate(_IN_PROPERTY)}" for k, v in properties.items())
        lines.append(f"::{_COMMANDS[finding.severity]} {written}::{message.translate(_IN_MESSAGE)}")
    incomplete = not outcome.ok and outcome.verdict == "pass"
    return "\n".join([*lines, "::error title=incomplete::" * incomplete + outcome.summary])
