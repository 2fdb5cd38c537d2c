"""A check as SARIF 2.1.0, for code scanning."""

import json
from typing import Any
from urllib.parse import quote

from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.outcome import Outcome
from sitemapkit.report.check_text import describe
from sitemapkit.report.ci import local_paths
from sitemapkit.version import __version__

_IN_A_URL = ":/?&=%@+,;~"


def render(outcome: Outcome) -> str:
    paths = local_paths(outcome)
    places = {rule: place for place, rule in enumerate(outcome.rules)}
    results = []
    for finding in outcome.findings:
        path = paths.get(finding.sitemap)
        uri = quote(path or finding.sitemap, "/" if path else _IN_A_URL, errors="surrogateescape")
        location: dict[str, Any] = {"artifactLocation": {"uri": uri}}
        if finding.line or path:
            location["region"] = {"startLine": finding.line or 1}
        results.append(
            {
                "ruleId": finding.rule,
                "ruleIndex": places[finding.rule],
                "level": finding.severity,
                "message": {"text": _as_plain_text(describe(finding))},
                "locations": [{"physicalLocation": location}],
            }
        )
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": RULES[rule].reason},
            "help": {"text": RULES[rule].fix},
            "defaultConfiguration": {"level": outcome.policy.severity(rule)},
        }
        for rule in outcome.rules
    ]
    invocation: dict[str, Any] = {"executionSuccessful": True}
    if not outcome.complete:
        notice = {"level": "error", "message": {"text": outcome.summary}}
        invocation["toolExecutionNotifications"] = [notice]
    run = {
        "tool": {"driver": {"name": "sitemapkit", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": results,
        "properties": {
            "complete": outcome.complete,
            "counts": outcome.counts,
            "rules": outcome.rules,
        },
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _as_plain_text(message: str) -> str:
    """SARIF reads `[text](target)` as a link, and braces as placeholders."""
    return message.replace("{", "{{").replace("}", "}}").replace("[", "\\[").replace("]", "\\]")
