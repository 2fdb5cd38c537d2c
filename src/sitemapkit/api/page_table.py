"""Every page entry of a walk, to be searched, sorted, counted and exported."""

import os.path
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple, get_args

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
_NEAR_AN_END = 5_000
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
        self._scan_extended = self._extended.scan()
        self._keys: dict[Column, pl.Series] = {}
        self._last: dict[bool, tuple[PageQuery, pl.Series]] = {}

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
        matching = self._positions(replace(query, sort=None, descending=False))
        total, end = len(matching), min(offset + limit, len(matching))
        if query.sort is None or offset >= total:
            chosen = matching.slice(offset, limit)
        elif end <= _NEAR_AN_END:
            chosen = self._sorted(matching, query, end)[offset:]
        elif total - offset <= _NEAR_AN_END:
            chosen = self._sorted(matching, query, total - offset, backwards=True).reverse()[:limit]
        else:
            chosen = self._positions(query).slice(offset, limit)
        return total, self._at(chosen).with_columns(repeat=self._is_repeat[chosen])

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
        """The last answers are kept, since the next request is mostly for the next page."""
        is_sorted = query.sort is not None
        if (last := self._last.get(is_sorted)) and last[0] == query:
            return last[1]
        if is_sorted:
            matching = self._positions(replace(query, sort=None, descending=False))
            positions = self._sorted(matching, query, len(matching))
        elif (wanted := self._matching(query)) is not None:
            positions = wanted.arg_true()
        else:
            positions = pl.int_range(self.count, dtype=pl.UInt32, eager=True)
        self._last[is_sorted] = query, positions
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

    def _sorted(
        self, positions: pl.Series, query: PageQuery, count: int, backwards: bool = False
    ) -> pl.Series:
        """The first few are found in a small part of the time that a whole sort takes."""
        key = self._key(query.sort or "loc")
        key = key if len(positions) == len(key) else key[positions]
        rows = pl.LazyFrame({"key": key, "row": positions}).sort(
            "key",
            "row",
            descending=[query.descending != backwards, backwards],
            nulls_last=not backwards,
        )
        return rows.head(count).collect()["row"]

    def _key(self, column: Column) -> pl.Series:
        if column not in self._keys:
            keys = {
                "lastmod": dates.instant(_LASTMOD),
                "priority": pl.col("priority").cast(pl.Float32, strict=False),
                "sitemap": pl.lit(self._file_urls.rank("dense")).gather("file"),
            }
            self._keys[column] = self._column(keys.get(column, pl.col(column)))
        return self._keys[column]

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

        # Tomorrow is no future: it has begun somewhere.
        cases = {"none": _LASTMOD.is_null(), "invalid": ~dates.is_w3c(_LASTMOD)} | {
            name: day >= str(today - timedelta(days))
            for name, days in {"future": -2, **_DAYS_WITHIN}.items()
        }
        kind = pl.Enum(get_args(Age))
        named = (pl.when(case).then(pl.lit(name, kind)) for name, case in cases.items())
        return self._column(pl.coalesce(*named, pl.lit("older", kind)).alias("age"))


def _mentions(word: str) -> pl.Expr:
    def spellings(character: str) -> str:
        if character.isascii() and (character.isalnum() or character in "-._/"):
            return pl.escape_regex(character)
        cases = dict.fromkeys((character, character.lower(), character.upper()))
        encoded = ("%" + case.encode(errors="replace").hex("%") for case in cases)
        return f"(?:{'|'.join([pl.escape_regex(character), *encoded])})"

    return _LOC.str.contains("(?i)" + "".join(map(spellings, word)))
