"""robots.txt as Googlebot reads it (RFC 9309).

Parsed here because the libraries test one URL at a time and keep no line numbers; the tests
hold the matching equal to Protego's.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

import polars as pl

from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.limits import ROBOTS_BYTES
from sitemapkit.tables.rows import constant
from sitemapkit.tables.urls import comparable_path, comparable_paths

_RECORD = re.compile(r"\s*([A-Za-z-]+)(?:\s*:\s*|\s+(?=\S+$))(.*)")
_TELLTALE = re.compile(rb"^\s*(?:user-agent|sitemap|disallow)\s*:", re.IGNORECASE | re.MULTILINE)
_AGENT = "googlebot"
# Google reads no more of a line.
_LINE_BYTES = 16_664
_GROUP_CHARACTERS = 8_000


class Declaration(NamedTuple):
    url: str
    line: int
    late: bool
    """Past the first 500 KiB, where Google has stopped reading."""

    def address(self, robots_txt: Address) -> Address | None:
        url = (
            self.url if addresses.has_scheme(self.url) else addresses.resolve(self.url, robots_txt)
        )
        return addresses.parse(url)


class _PathRule(NamedTuple):
    pattern: str
    allows: bool
    line: int

    @property
    def regex(self) -> str:
        parts = re.split(r"\*+", comparable_path(self.pattern.removesuffix("$")))
        return "^" + "[!-~]*".join(map(pl.escape_regex, parts)) + "$" * self.pattern.endswith("$")


class _Group(NamedTuple):
    """Rules that one search can rule out together."""

    any_regex: str
    rules: list[tuple[_PathRule, str]]


@dataclass
class Robots:
    sitemaps: list[Declaration] = field(default_factory=list)
    _rules: list[_PathRule] = field(default_factory=list)
    """Those for Googlebot, the one that wins first."""

    @property
    def blocks_anything(self) -> bool:
        return any(not rule.allows for rule in self._rules)

    def blocking_rule(self, paths: pl.Series) -> pl.Series:
        """For each path with its query: the line that disallows it, in words, or null."""
        paths = comparable_paths(paths)
        verdict = constant(None, len(paths), pl.String)
        undecided = paths != "/robots.txt"
        for group in self._groups:
            rows = (undecided & paths.str.contains(group.any_regex)).arg_true()
            undecided.scatter(rows, False)
            for rule, regex in group.rules:
                if rows.is_empty():
                    break
                matches = paths[rows].str.contains(regex)
                if not rule.allows and matches.any():
                    wording = f"Disallow: {rule.pattern} (robots.txt line {rule.line})"
                    verdict.scatter(rows.filter(matches), wording)
                rows = rows.filter(~matches)
        return verdict

    @cached_property
    def _groups(self) -> list[_Group]:
        # An Allow that is weaker than every Disallow, such as `Allow: /`, changes nothing.
        last = max((n for n, rule in enumerate(self._rules) if not rule.allows), default=-1)
        rules = [(rule, rule.regex) for rule in self._rules[: last + 1]]
        ends = accumulate(len(regex) for _, regex in rules)
        runs = groupby(zip(ends, rules, strict=True), lambda item: item[0] // _GROUP_CHARACTERS)
        groups = ([rule for _, rule in run] for _, run in runs)
        return [_Group("|".join(regex for _, regex in group), group) for group in groups]


def looks_like_robots(head: bytes) -> bool:
    return _TELLTALE.search(head) is not None


def parse_robots(data: bytes) -> Robots:
    sitemaps = []
    groups: dict[str, list[_PathRule]] = {}
    agents: list[str] = []
    in_rules = False
    offset = 0
    for number, raw in enumerate(data.splitlines(keepends=True), 1):
        offset += len(raw)
        late = offset - len(raw) + len(raw.rstrip()) > ROBOTS_BYTES
        record = _RECORD.fullmatch(
            raw[:_LINE_BYTES].decode("utf-8-sig", "replace").partition("#")[0].strip()
        )
        if not record:
            continue
        key, value = record[1].lower(), record[2]
        if key in ("sitemap", "site-map") and value:
            sitemaps.append(Declaration(value, number, late))
        elif key == "user-agent" and not late:
            agent = re.split(r"[^a-z_*-]", value.lower())[0]
            agents, in_rules = [agent] if in_rules else [*agents, agent], False
            groups.setdefault(agent.rstrip("*") or agent, [])
        elif key in ("allow", "disallow") and not late:
            in_rules = True
            for name in {agent.rstrip("*") or agent for agent in agents} if value else ():
                groups[name].append(_PathRule(value, key == "allow", number))
    rules = groups.get(_AGENT, groups.get("*", []))
    return Robots(
        sitemaps, sorted(rules, key=lambda r: (-len(comparable_path(r.pattern)), not r.allows))
    )
