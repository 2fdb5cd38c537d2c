"""One build, from its sources to its folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from sitemapkit.builder import baseline, names, robots
from sitemapkit.builder.faults import InvalidRowsError
from sitemapkit.builder.intake import Intake
from sitemapkit.builder.outcome import Build, BuildProgress, ProgressCallback
from sitemapkit.builder.partition import Partition
from sitemapkit.builder.publish import File, Publication, Status, fixed_time
from sitemapkit.builder.settings import Settings
from sitemapkit.builder.sources.kinds import Source, Sources
from sitemapkit.builder.stage import staged
from sitemapkit.errors import UsageError
from sitemapkit.files import atomic_write
from sitemapkit.protocol import limits
from sitemapkit.protocol.addresses import Address
from sitemapkit.read.robots import parse_robots
from sitemapkit.tables import urls
from sitemapkit.walk.targets import Target
from sitemapkit.wording import counted

_SKIP_ADVICE = "Correct the input, or go on without them with --skip-invalid"


@dataclass(frozen=True)
class Destination:
    """The keyword arguments of `build` that concern its files."""

    folder: Path
    gzip: bool
    previous: Target | None
    robots: Path | None
    force: bool
    dry_run: bool

    def __post_init__(self) -> None:
        fixed_time()
        if self.folder.exists() and not self.folder.is_dir():
            raise UsageError(f"Cannot write to {self.folder}: it is not a folder")
        home = self.robots.resolve().parent if self.robots else None
        if home and not (home.is_dir() or self.folder.resolve().is_relative_to(home)):
            raise UsageError(f"Cannot write {self.robots}: there is no such folder")


class Run:
    def __init__(
        self, settings: Settings, destination: Destination, progress: ProgressCallback | None
    ) -> None:
        self._settings = settings
        self._to = destination
        self._progress = progress or (lambda _: None)
        self._sources = Sources(settings, destination.folder)
        self._warnings = self._sources.remarks.warnings
        self._intake = Intake(settings)
        self._partition = Partition(settings.max_urls)

    def build(self, sources: Sequence[Source]) -> Build:
        to, intake = self._to, self._intake
        with closing(self._partition):
            base = self._read(sources)
            previous = None
            if to.previous is not None:
                previous = baseline.previous(to.previous, base, self._settings.reading)
            with nullcontext() if to.dry_run else staged(to.folder) as stage:
                publication = Publication(to.folder, stage, previous, to.force)
                children = self._children(publication)
                indexes = publication.indexes(children, base)
                removed = publication.commit([*children, *indexes])
                robots_status = self._declare(base, indexes, publication.standing.base)
        self._warnings += too_many_indexes(len(indexes))
        return Build(
            folder=to.folder,
            url=f"{base}{names.INDEX}",
            files=[*children, *indexes, *removed],
            urls=sum(child.entries for child in children),
            duplicates=self._partition.duplicates,
            invalid=intake.invalid.count,
            invalid_rows=intake.invalid.rows,
            repaired=intake.repaired.count,
            repairs=intake.repaired.rows,
            left_out=dict(self._sources.remarks.left_out),
            unused_columns=list(intake.unused),
            has_baseline=bool(publication.baseline.dates),
            robots=robots_status,
            warnings=self._warnings,
            dry_run=to.dry_run,
        )

    def _read(self, sources: Sequence[Source]) -> Address:
        """Returns the address of the folder."""
        intake = self._intake
        tables = (rows for s in sources for rows in intake.accepted(self._sources.tables(s)))
        for rows in self._watching_scope(self._watching_robots(tables)):
            if self._settings.skip_invalid or not intake.invalid.count:
                self._partition.add(rows)
            self._progress(BuildProgress("reading", intake.rows, 0))
        intake.finish()
        self._refuse_invalid(intake.rows - intake.invalid.count)
        if intake.base is None:
            raise UsageError("Give --base-url: the public address of the output folder")
        return intake.base

    def _watching_robots(self, tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """A blocked page is still written: robots.txt may be the one that is wrong."""
        path = self._to.robots or self._to.folder / "robots.txt"
        content = robots.read(path) if self._to.robots or path.is_file() else b""
        rules, count, example = parse_robots(content), 0, ""
        for rows in tables:
            if rules.blocks_anything and len(rows) and self._intake.base:
                pages = rows["loc"]
                why = rules.blocking_rule(urls.paths(pages, self._intake.base.origin))
                if why.count() and not example:
                    example = f"{pages.filter(why.is_not_null())[0]} by {why.drop_nulls()[0]}"
                count += why.count()
            yield rows
        if count:
            self._warnings.append(
                f"{path} blocks {counted(count, 'row')}, which check reports as an error: {example}"
            )

    def _watching_scope(self, tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """`/about` is joined to the host, which surprises a site that lives under a path."""
        home, count, example = self._settings.site or self._settings.base, 0, ""
        for rows in tables:
            if home and home.path != "/":
                pages = rows["loc"]
                on_host = pages.str.starts_with(f"{home.origin}/")
                outside = pages.filter(on_host & ~(pages + "/").str.starts_with(str(home)))
                count += len(outside)
                example = example or next(iter(outside), "")
            yield rows
        if count and (self._settings.site or not self._to.robots):
            self._warnings.append(
                f"{counted(count, 'row')} outside {home}, such as {example}. A path that starts "
                "with / starts at the host; if that is meant, declare the index in robots.txt"
            )

    def _children(self, publication: Publication) -> list[File]:
        children, written = [], 0
        for child in publication.children(self._partition.children(), self._to.gzip):
            children.append(child)
            written += child.entries
            self._progress(BuildProgress("writing", self._intake.rows, written))
        overloaded = self._partition.overloaded
        self._intake.invalid.add(overloaded.count, overloaded.rows)
        self._refuse_invalid(written)
        return sorted(children, key=lambda child: _in_natural_order(child.name))

    def _refuse_invalid(self, valid: int) -> None:
        invalid = self._intake.invalid
        if invalid.count and not (valid and self._settings.skip_invalid):
            raise InvalidRowsError(invalid, _SKIP_ADVICE if valid else "No row is valid")
        if not valid:
            left_out = self._sources.remarks.left_out.items()
            why = "".join(f"; left out, {reason}: {count:,}" for reason, count in left_out)
            raise UsageError(f"The input holds no URLs{why}. Nothing was written")

    def _declare(self, base: Address, indexes: list[File], former: str | None) -> Status | None:
        if self._to.robots is None:
            return None
        existed, before = self._to.robots.exists(), robots.read(self._to.robots)
        after = robots.with_sitemaps(before, base, [index.name for index in indexes], former)
        if after != before and not self._to.dry_run:
            with atomic_write(self._to.robots) as stream:
                stream.write(after)
        return "kept" if after == before else "changed" if existed else "added"


def too_many_indexes(count: int) -> list[str]:
    warnings = [f"The children need {count:,} indexes; submit each one"] * (count > 1)
    if count > limits.MAX_INDEXES:
        warnings.append(f"Search Console takes {limits.MAX_INDEXES} indexes for a site at most")
    return warnings


def _in_natural_order(name: str) -> tuple[str, list[int]]:
    group, _, part = name.partition(".")
    return group, [int(number) for number in re.findall("[0-9]+", part)]
