"""Every rule, by subject. A `Rule` in one of these modules needs no other registration."""

from difflib import get_close_matches

from sitemapkit.audit.rule import Rule
from sitemapkit.audit.rules import (
    across_files,
    dates,
    fetching,
    files,
    hreflang,
    images,
    indexes,
    locations,
    news,
    pages,
    robots,
    scope,
    tags,
    videos,
)
from sitemapkit.errors import UsageError

_MODULES = {
    "Fetching": fetching,
    "Files": files,
    "URLs": locations,
    "Dates": dates,
    "Tags": tags,
    "Scope": scope,
    "Indexes": indexes,
    "Across files": across_files,
    "robots.txt": robots,
    "hreflang": hreflang,
    "Images": images,
    "Videos": videos,
    "News": news,
    "Pages": pages,
}

SUBJECTS = {
    subject: [value for value in vars(module).values() if isinstance(value, Rule)]
    for subject, module in _MODULES.items()
}
RULES = {rule.id: rule for rules in SUBJECTS.values() for rule in rules}


def find_rule(name: str) -> Rule:
    wanted = name.strip().lower().replace("_", "-")
    if wanted not in RULES:
        similar = get_close_matches(wanted, RULES, 1)
        hint = f"Did you mean {similar[0]}?" if similar else "`sitemapkit rules` lists them."
        raise UsageError(f"There is no rule {name!r}. {hint}")
    return RULES[wanted]
