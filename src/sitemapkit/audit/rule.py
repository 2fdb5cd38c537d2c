"""What a rule is, and the forms that its checks and their results take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import polars as pl

from sitemapkit.audit.examples import Example
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey
from sitemapkit.audit.visits import Visit
from sitemapkit.walk.sitemap import Sitemap

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Hits(NamedTuple):
    """Findings as rows with a `value`. The message is worked out only for those that are kept.

    Rows from a batch have a `slot` and a `token`; others have a `file`, a `line` and an `entry`.
    """

    rows: pl.DataFrame
    message: str | pl.Expr


class Fault(NamedTuple):
    """One finding."""

    sitemap: Sitemap
    message: str
    value: str | None = None
    line: int | None = None
    entry: int | None = None

    @classmethod
    def in_listing(cls, child: Sitemap, message: str) -> "Fault":
        """At the place where its index names this file."""
        if child.parent is None or child.listing is None:
            return cls(child, message, child.url)
        return cls(child.parent, message, child.url, child.listing.line, child.listing.entry)


EntryCheck = Callable[[Scan], Iterable[Hits]]
RepeatCheck = Callable[[pl.DataFrame, Survey], Iterable[Hits]]
FileCheck = Callable[[Sitemap], Iterable[Fault]]
Gather = Callable[[Scan], pl.DataFrame | None]
TreeCheck = Callable[[Survey], Iterable[Fault | Hits]]
VisitCheck = Callable[[Visit], str | None]
Check = TypeVar("Check", bound=Callable[..., Any])


@dataclass
class Checks:
    entries: list[EntryCheck] = field(default_factory=list)
    repeats: list[RepeatCheck] = field(default_factory=list)
    files: list[FileCheck] = field(default_factory=list)
    gathers: list[Gather] = field(default_factory=list)
    tree: list[TreeCheck] = field(default_factory=list)
    visits: list[VisitCheck] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Rule:
    """Defects that fetching and reading record under its id are its findings too."""

    id: str
    severity: Severity
    authority: Literal["protocol", "Google", "advice"]
    reason: str
    fix: str
    bad: Example = field(repr=False)
    good: Example = field(repr=False)
    search_console: tuple[str, ...] = ()
    """What the Sitemaps report calls it."""
    needs: Literal["address", "robots", "pages"] | None = None
    once_a_value: bool = field(default=False, repr=False)
    """Whether the same value, met again in the same file, is the same defect."""
    at_listing: bool = field(default=False, repr=False)
    """Whether a child's defect is shown where its index names it."""
    checks: Checks = field(default_factory=Checks, repr=False)

    def in_entries(self, check: EntryCheck) -> EntryCheck:
        """Run on each batch, on any thread."""
        return _added(self.checks.entries, check)

    def in_repeats(self, check: RepeatCheck) -> RepeatCheck:
        """Run on the pages that were met before, as `PageRegister.repeats` gives them."""
        return _added(self.checks.repeats, check)

    def in_file(self, check: FileCheck) -> FileCheck:
        """Run on each file of the tree, after the walk."""
        return _added(self.checks.files, check)

    def in_tree(self, *gathers: Gather) -> Callable[[TreeCheck], TreeCheck]:
        """Run once, after the walk. What `gathers` keep of each batch is in the survey."""
        self.checks.gathers.extend(gathers)
        return lambda check: _added(self.checks.tree, check)

    def in_visit(self, check: VisitCheck) -> VisitCheck:
        """Run on each page that was requested. It returns the message of a finding."""
        return _added(self.checks.visits, check)

    def to_dict(self) -> dict[str, Any]:
        names = ("id", "severity", "authority", "search_console", "reason", "fix")
        texts = {name: getattr(self, name) for name in names}
        return texts | {"bad": str(self.bad), "good": str(self.good)}


def _added(checks: list[Check], check: Check) -> Check:
    checks.append(check)
    return check
