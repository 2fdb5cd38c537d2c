"""Every page entry of a walk, to be searched, sorted, counted and exported."""

import os.path
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from sitemapkit.extract.rows import page_rows
from sitemapkit.protocol import dates, values
from sitemapkit.protocol.schema import EXTENSIONS, PAGES
from sitemapkit.protocol.vocabulary import PAGE_FIELDS
from sitemapkit.read.batch import Batch
from sitemapkit.tables.spill import Spill
from sitemapkit.tables.text import compacted
from sitemapkit.walk.sitemap import Sitemap

Age = Literal["future", "week", "month", "half-year", "year", "older", "invalid", "none"]
Column = Literal["loc", "lastmod", "changefreq", "priority", "sitemap"]
Repeats = Literal["all", "once", "only"]

_DAYS_WITHIN = {"week": 7, "month": 30, "half-year": 183, "year": 365}
_SHOWN = pl.Schema({**dict.fromkeys(PAGE_FIELDS, pl.String()), "file": pl.UInt32()})
_EXPORTED_AT_ONCE = 100_000
_LOC, _LASTMOD = pl.col("loc"), pl.col("lastmod")


@dataclass(frozen=True)
class PageQuery:
    search: str = ""
    """Words that must all be in the URL, in either case, percent-encoded or not."""
    sitemap: str | None = None
    section: str | None = None
    age: Age | None = None
    repeats: Repeats = "all"
    sort: Column | None = None
    descending: bool = False


class Part(NamedTuple):
    shown: pl.DataFrame
    extended: pl.DataFrame | None
    """The rows that have images, videos, news or alternates, each with its `row` in `shown`."""


def part_of(batch: Batch) -> Part:
    """Safe on any thread."""
    rows = page_rows(batch, (), [*_SHOWN, *EXTENSIONS])
    extended = None
    if any(rows[name].null_count() < len(rows) for name in EXTENSIONS):
        has_any = pl.any_horizontal(pl.col(*EXTENSIONS).is_not_null())
        extended = rows.select(*EXTENSIONS).with_row_index("row").filter(has_any)
    return Part(compacted(rows[_SHOWN.names()]), extended)


class PageTable:
    """`add` each part and `finish`. The columns that only an export needs wait on disk."""

    def __init__(self, files: Sequence[Sitemap]) -> None:
        self.count = 0
        self.repeated = 0
        self._files = files
        self._parts = [_SHOWN.to_frame()]
        self._rows = self._parts[0]
        self._extended = Spill(pl.Schema({"row": pl.UInt32(), **EXTENSIONS}))
        self._orders: dict[tuple[Column, bool], pl.Series] = {}
        self._last: tuple[PageQuery, pl.Series] | None = None

    def add(self, part: Part) -> None:
        self._parts.append(part.shown)
        if part.extended is not None:
            self._extended.add(part.extended.with_columns(pl.col("row") + self.count))
        self.count += len(part.shown)

    def finish(self, distinct: int) -> None:
        self._rows, self._parts = pl.concat(self._parts), []
        self.repeated = self.count - distinct
        self._scan_extended = self._extended.scan()

    def close(self) -> None:
        self._extended.close()

    def page(self, query: PageQuery, offset: int, limit: int) -> tuple[int, pl.DataFrame]:
        """How many rows match, and some of them. `repeat` marks a URL that was listed before."""
        positions = self._positions(query)
        chosen = positions.slice(offset, limit)
        return len(positions), self._at(chosen).with_columns(repeat=self._is_repeat[chosen])

    def frames(self, query: PageQuery) -> Iterator[pl.DataFrame]:
        """The rows that match, with the columns of `urls`."""
        positions = self._positions(query)
        for start in range(0, len(positions), _EXPORTED_AT_ONCE):
            chosen = positions.slice(start, _EXPORTED_AT_ONCE)
            extended = self._scan_extended.filter(pl.col("row").is_in(chosen.implode())).collect()
            rows = self._at(chosen).with_columns(row=chosen)
            yield rows.join(extended, "row", "left", maintain_order="left").select(PAGES.names())

    @cached_property
    def by_section(self) -> list[tuple[str, int]]:
        """The largest first."""
        counts = self._sections.value_counts().sort("count", "section", descending=[True, False])
        return [(self._folder + name, count) for name, count in counts.head(200).iter_rows()]

    @cached_property
    def by_age(self) -> dict[str, int]:
        return dict(self._ages.value_counts().iter_rows())

    def _at(self, positions: pl.Series) -> pl.DataFrame:
        rows = self._rows[positions]
        return rows.with_columns(sitemap=self._file_urls[rows["file"]]).drop("file")

    def _positions(self, query: PageQuery) -> pl.Series:
        """The last answer is kept, since the next request is mostly for its next page."""
        if (last := self._last) and last[0] == query:
            return last[1]
        wanted = self._matching(query)
        if query.sort:
            order = self._order(query.sort, query.descending)
            positions = order if wanted is None else order.filter(wanted.rechunk()[order])
        elif wanted is None:
            positions = pl.int_range(self.count, dtype=pl.UInt32, eager=True)
        else:
            positions = wanted.arg_true()
        self._last = query, positions
        return positions

    def _matching(self, query: PageQuery) -> pl.Series | None:
        masks = []
        if words := query.search.split():
            masks.append(self._column(pl.all_horizontal(map(_mentions, words))))
        if query.sitemap is not None:
            numbers = (self._file_urls == query.sitemap).arg_true()
            masks.append(self._rows["file"].is_in(numbers.implode()))
        if query.section is not None:
            masks.append(self._sections == query.section.removeprefix(self._folder))
        if query.age:
            masks.append(self._ages == query.age)
        if query.repeats != "all":
            masks.append(self._is_repeat == (query.repeats == "only"))
        for mask in masks[1:]:
            masks[0] &= mask
        return masks[0] if masks else None

    def _order(self, column: Column, descending: bool) -> pl.Series:
        if (column, descending) not in self._orders:
            keys = {
                "lastmod": dates.instant(_LASTMOD),
                "priority": pl.col("priority").cast(pl.Float32, strict=False),
                "sitemap": pl.lit(self._file_urls.rank("dense")).gather("file"),
            }
            key = self._column(keys.get(column, pl.col(column)))
            self._orders[column, descending] = key.arg_sort(descending=descending, nulls_last=True)
        return self._orders[column, descending]

    def _column(self, expression: pl.Expr) -> pl.Series:
        return self._rows.lazy().select(expression).collect().to_series()

    @cached_property
    def _file_urls(self) -> pl.Series:
        return pl.Series([sitemap.url for sitemap in self._files], dtype=pl.String)

    @cached_property
    def _is_repeat(self) -> pl.Series:
        if not self.repeated:
            return pl.repeat(False, self.count, eager=True)
        return ~self._rows["loc"].is_first_distinct()

    @cached_property
    def _shared_start(self) -> str:
        """The deepest folder that holds every page, as a URL, if they are on one origin."""
        ends = [str(self._rows["loc"].min() or ""), str(self._rows["loc"].max() or "")]
        shared = os.path.commonprefix(ends)  # noqa: RUF071 - these are URLs
        start = shared.partition("?")[0].rpartition("/")[0] + "/"
        return start if start.count("/") >= 3 and "://" in start else ""

    @property
    def _folder(self) -> str:
        return "/" + self._shared_start.split("/", 3)[-1]

    @cached_property
    def _sections(self) -> pl.Series:
        """Each page's first folder below the shared one, such as `blog/`, or else nothing."""
        if self._shared_start:
            path = _LOC.str.strip_prefix(self._shared_start)
        else:
            path = values.path_and_query(_LOC).str.strip_prefix("/")
        # With something after it: `about/` is a page, and `blog/post` lies in a section.
        folder = path.str.extract(r"^[^/?#]+/[^?#]", 0).str.head(-1).fill_null("")
        return self._column(folder.alias("section"))

    @cached_property
    def _ages(self) -> pl.Series:
        today = datetime.now(UTC).date()
        day = _LASTMOD.str.head(dates.DATE_LENGTH)

        def named(name: str) -> pl.Expr:
            return pl.lit(name, pl.Enum(Age.__args__))  # type: ignore[attr-defined]

        age = pl.when(_LASTMOD.is_null()).then(named("none"))
        age = age.when(~dates.is_w3c(_LASTMOD)).then(named("invalid"))  # type: ignore[assignment]
        # It is already tomorrow somewhere.
        bounds = {"future": -2, **_DAYS_WITHIN}
        for name, days in bounds.items():
            age = age.when(day >= str(today - timedelta(days))).then(named(name))  # type: ignore[assignment]
        return self._column(age.otherwise(named("older")).alias("age"))


def _mentions(word: str) -> pl.Expr:
    def spellings(character: str) -> str:
        if character.isascii() and (character.isalnum() or character in "-._/"):
            return pl.escape_regex(character)
        cases = dict.fromkeys((character, character.lower(), character.upper()))
        encoded = ("%" + case.encode(errors="replace").hex("%") for case in cases)
        return f"(?:{'|'.join([pl.escape_regex(character), *encoded])})"

    return _LOC.str.contains("(?i)" + "".join(map(spellings, word)))
