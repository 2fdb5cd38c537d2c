"""Two sides compared, in memory that does not grow with them."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Self

import polars as pl

from sitemapkit.compare.changes import CHANGES, FIELDS, KINDS, SIDES, judge
from sitemapkit.compare.doubt import Doubt, chosen_files
from sitemapkit.compare.limit import RemovalLimit
from sitemapkit.compare.ranges import by_range
from sitemapkit.compare.sieve import sift
from sitemapkit.compare.snapshot import File, Manifest, Side
from sitemapkit.compare.values import differs
from sitemapkit.protocol import values
from sitemapkit.protocol.schema import EXTENSIONS, PAGES
from sitemapkit.tables.spill import Spill
from sitemapkit.wording import counted

_PART_ROWS = 300_000
_EXTENDED_PART_ROWS = 50_000


class Comparison:
    """Large results lie in temporary files until it is closed or forgotten."""

    def __init__(
        self, old: Side, new: Side, children: Sequence[str], limit: RemovalLimit | None
    ) -> None:
        self.old, self.new = old.manifest.beside(new.manifest), new.manifest.beside(old.manifest)
        self.paths = [*old.paths, *new.paths]
        self.limit = limit
        self.counts = dict.fromkeys(KINDS, 0)
        self.old_pages = self.new_pages = 0
        used = {*self.old.extensions, *self.new.extensions}
        self._unused = [name for name in EXTENSIONS if name not in used]
        self._part_rows = _EXTENDED_PART_ROWS if used else _PART_ROWS
        self._chosen = (
            list(chosen_files(self.old, children) | chosen_files(self.new, children))
            if children
            else None
        )
        self._altered: set[str] = set()
        self._moved: set[str] = set()
        stored = {name: kind for name, kind in CHANGES.items() if name[4:] not in self._unused}
        self._changes = Spill(pl.Schema(stored))
        self._release = weakref.finalize(self, self._changes.close)
        try:
            self._compare(old, new, children)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._release()

    @property
    def complete(self) -> bool:
        """False if a file of either side failed, was cut short or was skipped unasked."""
        return not (self.old.lost or self.new.lost)

    @property
    def too_many_removed(self) -> bool:
        return bool(self.limit and self.limit.is_passed(self.counts["removed"], self.old_pages))

    @property
    def ok(self) -> bool:
        """Complete and within `max_removed`: the command exits with 0."""
        return self.complete and not self.too_many_removed

    @property
    def summary(self) -> str:
        found = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())
        text = f"{found}; {counted(self.old_pages, 'URL')} before, {self.new_pages:,} now"
        if self.too_many_removed:
            share = self.counts["removed"] / self.old_pages
            text += f". TOO MANY REMOVED: {share:.1%} of the old URLs (--max-removed {self.limit})"
        if lost := len(self.old.lost) + len(self.new.lost):
            text += f". INCOMPLETE: {counted(lost, 'file')} not read in full"
        return text

    def scan(self) -> pl.LazyFrame:
        """The changes, in the order of `loc`."""
        if not self._release.alive:
            raise ValueError("The diff is closed")
        empty = (
            pl.lit(None, PAGES[name]).alias(f"{side}_{name}")
            for name in self._unused
            for side in SIDES
        )
        return self._changes.scan().with_columns(empty).select(CHANGES.names())

    def frames(self) -> Iterator[pl.DataFrame]:
        yield from self.scan().collect_batches(chunk_size=_EXTENDED_PART_ROWS)

    def to_polars(self) -> pl.DataFrame:
        return self.scan().collect()

    def by_child(self) -> pl.DataFrame:
        """The counts for each sitemap, the most changed first."""
        return self._totals(pl.coalesce("new_sitemap", "old_sitemap").alias("sitemap"))

    def by_section(self) -> pl.DataFrame:
        """The counts for each first folder of the path, the most changed first."""
        loc = pl.col("loc")
        section = loc.str.extract(r"^(?:[^/?#]*//[^/?#]*)?(?:/[^/?#]+/|/?)", 0)
        has_no_path = values.written_origin(loc) == section
        return self._totals(
            pl.when(has_no_path).then(section + "/").otherwise(section).alias("section")
        )

    @property
    def stale(self) -> list[File]:
        """The children whose content changed while their lastmod in the index did not."""
        before = {file.url: file for file in self.old.files if file.status == "read"}
        pairs = [
            (before[file.url], file)
            for file in self.new.files
            if file.status == "read" and file.lastmod and file.url in before
        ]
        dates = pl.DataFrame(
            [(old.lastmod, new.lastmod) for old, new in pairs],
            dict.fromkeys(SIDES, pl.String),
            orient="row",
        )
        moved_on = dates.select(differs("lastmod", pl.col("old"), pl.col("new"))).to_series()
        # Where repeats were left out, a page that seems to have moved may have been in both.
        exact = _lists_pages_once(self.old) and _lists_pages_once(self.new)
        altered = self._altered | self._moved if exact else self._altered
        return [
            new
            for (old, new), is_dated in zip(pairs, moved_on, strict=True)
            if not is_dated and (new.url in altered or old.entries != new.entries)
        ]

    def _totals(self, key: pl.Expr) -> pl.DataFrame:
        counts = ((pl.col("change") == kind).sum().alias(kind) for kind in KINDS)
        totals = self.scan().group_by(key).agg(counts).collect()
        return totals.sort(pl.sum_horizontal(KINDS), totals.columns[0], descending=[True, False])

    def _compare(self, old: Side, new: Side, children: Sequence[str]) -> None:
        columns = ["loc", *FIELDS, "sitemap", *(n for n in EXTENSIONS if n not in self._unused)]
        schema = pl.Schema({name: PAGES[name] for name in columns} | {"is_new": pl.Boolean()})
        doubts = (
            Doubt("OLD", self.old, self.new, children),
            Doubt("NEW", self.new, self.old, children),
        )
        with closing(Spill(schema)) as rest:
            for sifted in sift(old, new, columns):
                rest.add(sifted.old.with_columns(is_new=False))
                rest.add(sifted.new.with_columns(is_new=True))
                self._count_pages(sifted.same["old"], sifted.same["new"])
            for part in by_range(rest.scan(), rest.rows, self._part_rows):
                before, after = (part.filter(is_new=side).drop("is_new") for side in (False, True))
                self._take(judge(before, after, doubts))

    def _count_pages(self, old: pl.Series, new: pl.Series) -> None:
        """From the sitemap of each page, or null, on either side."""
        self.old_pages += int(self._is_compared(old).sum())
        self.new_pages += int(self._is_compared(new).sum())
        if (moved := old != new).any():
            self._moved.update(old.filter(moved).unique(), new.filter(moved).unique())

    def _is_compared(self, sitemaps: pl.Series) -> pl.Series:
        if self._chosen is None:
            return sitemaps.is_not_null()
        return sitemaps.is_in(self._chosen).fill_null(False)

    def _take(self, pages: pl.DataFrame) -> None:
        old, new = pages["old_sitemap"], pages["new_sitemap"]
        self._count_pages(old, new)
        compared = self._is_compared(old) | self._is_compared(new)
        changes = pages.filter(compared & pages["change"].is_not_null()).sort("loc")
        for kind, count in changes["change"].value_counts().iter_rows():
            self.counts[kind] += count
        certain = changes.lazy().filter("own_change", pl.col("change") != "unknown")
        files = certain.select(pl.coalesce("new_sitemap", "old_sitemap").unique())
        self._altered.update(files.collect().to_series())
        self._changes.add(changes)


def _lists_pages_once(manifest: Manifest) -> bool:
    return manifest.pages == sum(f.entries for f in manifest.files if f.kind != "sitemapindex")
