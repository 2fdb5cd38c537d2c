"""The rules for a terminal, and as the Markdown of the rule reference."""

import textwrap

from click import style

from sitemapkit.audit.catalogue import SUBJECTS
from sitemapkit.audit.rule import Rule
from sitemapkit.report.check_text import SEVERITY_COLOURS

_AUTHORITIES = {"protocol": "the protocol", "Google": "Google", "advice": "our advice"}


def listing(width: int) -> str:
    lines = []
    for subject, rules in SUBJECTS.items():
        lines += ["", style(subject, bold=True)]
        for rule in rules:
            severity = style(f"{rule.severity:7}", fg=SEVERITY_COLOURS[rule.severity])
            reason = textwrap.shorten(rule.reason, max(width - 39, 40), placeholder="…")
            lines.append(f"  {rule.id:26} {severity}  {reason}")
    return "\n".join([*lines[1:], "", "`sitemapkit rules RULE` explains one."])


def explanation(rule: Rule) -> str:
    parts = [
        f"{style(rule.id, bold=True)}\n{_standing(rule)}",
        textwrap.fill(rule.reason, 96),
        textwrap.fill(f"Fix: {rule.fix}", 96),
        "Bad:\n" + textwrap.indent(str(rule.bad), "  "),
        "Good:\n" + textwrap.indent(str(rule.good), "  "),
    ]
    return "\n\n".join(parts)


def markdown(rule: Rule) -> str:
    prose = (_standing(rule), rule.reason, f"**Fix:** {rule.fix}")
    escaped = (text.replace("&", "&amp;").replace("<", "&lt;") for text in prose)
    examples = (
        f"{name}:\n\n```\n{text}\n```" for name, text in (("Bad", rule.bad), ("Good", rule.good))
    )
    return "\n\n".join([f"### {rule.id}", *escaped, *examples])


def _standing(rule: Rule) -> str:
    text = f"{rule.severity.capitalize()}, by {_AUTHORITIES[rule.authority]}."
    if rule.search_console:
        text += (
            " In Search Console: " + "; ".join(f"“{name}”" for name in rule.search_console) + "."
        )
    return text
