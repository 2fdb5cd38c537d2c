"""`rules`: what `check` looks for."""

from sitemapkit.audit.catalogue import RULES, find_rule
from sitemapkit.audit.rule import Rule


def rules(*ids: str) -> list[Rule]:
    """The rules with these ids, or all of them."""
    return [find_rule(name) for name in ids] or list(RULES.values())
