"""`lastmod`: whether it is a date, and whether it can be true."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey, is_accounted_for
from sitemapkit.protocol import dates

_VALUE = pl.col("value")
_IS_W3C = dates.is_w3c(_VALUE)
# Covers every time zone, and a clock that is somewhat off.
_FUTURE_GRACE = timedelta(days=1)
# A date without a time begins this long before midnight UTC in the earliest zone.
_EARLIEST_ZONE = timedelta(hours=14)
# An index may round its times down to the minute.
_ROUNDING = timedelta(minutes=1)
_ENOUGH_TO_BE_ODD = 10


class _Lastmods(NamedTuple):
    invalid: pl.DataFrame
    future: pl.DataFrame
    plausible: pl.DataFrame


def _lastmods(scan: Scan) -> _Lastmods:
    rows = scan.field("lastmod")
    valid = rows.select(_IS_W3C).to_series()
    invalid = future = rows.clear()
    if not valid.all():
        invalid, rows = rows.filter(~valid), rows.filter(valid)
    today = scan.now.date().isoformat()
    if (recent := rows["value"] >= today).any():
        distinct = rows["value"].filter(recent).unique().to_frame()
        late = distinct.filter(dates.instant(_VALUE) > scan.now + _FUTURE_GRACE).to_series()
        if len(late):
            is_late = rows["value"].is_in(late.implode())
            future, rows = rows.filter(is_late), rows.filter(~is_late)
    return _Lastmods(invalid, future, rows)


def _date_ranges(scan: Scan) -> pl.DataFrame | None:
    """For each file, its first and last plausible date as text sorts them."""
    rows = scan.shared(_lastmods).plausible
    if rows.is_empty():
        return None
    ends = {"oldest": _VALUE.min(), "newest": _VALUE.max(), "dated": pl.len()}
    if len(scan.sitemaps) == 1:
        return rows.select(file=pl.lit(scan.sitemaps[0].number, pl.UInt32), **ends)
    return rows.with_columns(scan.files_of(rows)).group_by("file").agg(**ends)


def _dated(date: str) -> ex.Example:
    return ex.entry(f"<lastmod>{date}</lastmod>")


INVALID_LASTMOD = Rule(
    "invalid-lastmod",
    "error",
    "protocol",
    search_console=("Invalid date",),
    reason="A date must be W3C Datetime and must exist, and a time needs its zone.",
    fix="Write 2026-10-15 or 2026-10-15T14:30:00+02:00, and leave the tag out if the date is "
    "unknown.",
    bad=_dated("2026-10-15T14:30:00"),
    good=_dated("2026-10-15T14:30:00Z"),
)

_WHY_INVALID = (
    pl.when(_VALUE == "")
    .then(pl.lit("the date is empty"))
    .when(dates.lacks_only_zone(_VALUE))
    .then(pl.lit("the time has no zone (add Z or an offset such as +02:00)"))
    .when(_VALUE.str.contains(r"^\d{4}-\d\d-\d\d(?:T|$)") & ~dates.is_w3c(_VALUE.str.head(10)))
    .then(pl.lit("there is no such day"))
    .otherwise(pl.lit("not a W3C date, such as 2026-10-15"))
)


@INVALID_LASTMOD.in_entries
def _invalid(scan: Scan) -> Iterator[Hits]:
    in_rss = pl.col("file").is_in(scan.batch.files_of_kind("rss"))
    why = pl.when(in_rss).then(pl.lit("not an RFC 822 date with a zone")).otherwise(_WHY_INVALID)
    yield Hits(scan.shared(_lastmods).invalid, why)


FUTURE_LASTMOD = Rule(
    "future-lastmod",
    "warning",
    "Google",
    reason="Google uses lastmod only while it proves accurate, and nothing has changed in the "
    "future.",
    fix="Use the time of the last change, not of a scheduled publication or an expiry.",
    bad=_dated("2126-10-15"),
    good=_dated("2026-10-15"),
)


@FUTURE_LASTMOD.in_entries
def _future(scan: Scan) -> Iterator[Hits]:
    yield Hits(scan.shared(_lastmods).future, "more than a day in the future")


def _index_dated(date: str) -> ex.Example:
    return ex.Example(
        {
            "/sitemap.xml": ex.index(ex.child("/posts.xml", f"<lastmod>{date}</lastmod>")),
            "/posts.xml": ex.urlset(ex.url(fields="<lastmod>2026-10-15T14:30:00Z</lastmod>")),
        }
    )


STALE_INDEX_LASTMOD = Rule(
    "stale-index-lastmod",
    "warning",
    "protocol",
    reason="A crawler that trusts the index skips a child that seems unchanged, and misses its "
    "pages.",
    fix="Update a child's lastmod in the index whenever the child changes.",
    bad=_index_dated("2026-10-01"),
    good=_index_dated("2026-10-15"),
)


@STALE_INDEX_LASTMOD.in_tree(_date_ranges)
def _older_than_a_page(survey: Survey) -> Iterator[Fault]:
    claims = [(s.number, s.lastmod) for s in survey.files if s.lastmod]
    claim, newest = pl.col("claim"), pl.col("newest")
    for ranges in survey.gathered(_date_ranges) if claims else ():
        rows = pl.LazyFrame(claims, {"file": pl.UInt32, "claim": pl.String}, orient="row")
        rows = rows.filter(dates.is_w3c(claim)).join(
            ranges.group_by("file").agg(newest.max()), "file"
        )
        timed = newest.str.len_bytes() > dates.DATE_LENGTH
        lead = dates.instant(newest) - dates.instant(claim)
        stale = (
            pl.when(claim.str.len_bytes() > dates.DATE_LENGTH)
            .then(lead >= pl.when(timed).then(_ROUNDING).otherwise(_EARLIEST_ZONE))
            .otherwise(newest.str.head(claim.str.len_bytes()) > claim)
        )
        for file, said, found in rows.filter(stale).sort("file").collect(engine="in-memory").rows():
            child = survey.files[file]
            if child.parent and child.listing:
                message = f"{child.url} has an entry dated {found}"
                place = (child.listing.lastmod_line, child.listing.entry)
                yield Fault(child.parent, message, said, *place)


def _with_days(*days: int) -> ex.Example:
    def body() -> str:
        fields = (f"<lastmod>2026-10-{day}</lastmod>" for day in days * _ENOUGH_TO_BE_ODD)
        return "\n".join(ex.url(f"{ex.PAGE}/{n}", field) for n, field in enumerate(fields))

    shown = " and ".join(f"{_ENOUGH_TO_BE_ODD} pages dated 2026-10-{day}" for day in days)
    return ex.alone(ex.generated(shown, body))


IDENTICAL_LASTMOD = Rule(
    "identical-lastmod",
    "note",
    "advice",
    reason="One date on every page is usually the time of the build, which Google learns to "
    "ignore.",
    fix="Date each page by its own last change, or leave lastmod out.",
    bad=_with_days(15),
    good=_with_days(14, 15),
)


@IDENTICAL_LASTMOD.in_tree(_date_ranges)
def _all_alike(survey: Survey) -> Iterator[Fault]:
    for ranges in survey.gathered(_date_ranges):
        found: dict[object, list[tuple[str, str, int]]] = {}
        for file, oldest, newest, dated in ranges.collect(engine="in-memory").iter_rows():
            if survey.files[file].kind != "sitemapindex":
                found.setdefault(survey.files[file].site, []).append((oldest, newest, dated))
        for site, files in survey.sites.items():
            ends = {date for *both, _ in found.get(site, ()) for date in both}
            count = sum(dated for *_, dated in found.get(site, ()))
            if len(ends) == 1 and count >= _ENOUGH_TO_BE_ODD and all(map(is_accounted_for, files)):
                yield Fault(
                    files[0], f"all {count:,} dated pages have the same lastmod", str(*ends)
                )
