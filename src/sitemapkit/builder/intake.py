"""From the tables of the sources to valid rows, ready to be merged and written."""

from collections.abc import Iterable, Iterator

import polars as pl
import polars.selectors as cs

from sitemapkit.builder import columns, dates, groups, locations
from sitemapkit.builder.faults import MOST_KEPT, Faults, InvalidRow
from sitemapkit.builder.fields import cleaned, mended
from sitemapkit.builder.settings import DateOrder, Settings
from sitemapkit.builder.sources.table import FAULT, FILE, ROW, Table
from sitemapkit.errors import UsageError
from sitemapkit.protocol import addresses, values
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.schema import EXTENSIONS
from sitemapkit.protocol.vocabulary import PAGE_FIELDS
from sitemapkit.tables.rows import constant
from sitemapkit.tables.text import map_distinct, rewrite_where, starts_with

_WANTED = {
    "lastmod": "lastmod is not a date",
    "changefreq": f"changefreq is not one of {', '.join(values.CHANGEFREQS)}",
    "priority": "priority is not from 0 to 1",
}
_LOC, _WHY, _SHOWN = pl.col("loc"), pl.col("why"), pl.col("shown")


class Intake:
    """Gives the page fields, the XML `blocks` and the `group` of valid rows; counts the rest."""

    def __init__(self, settings: Settings) -> None:
        self.rows = 0
        self.invalid = Faults()
        self.repaired = Faults()
        self.base = settings.base
        """Without `--base-url`, the root of the site that the rows are on."""
        self.unused: dict[str, None] = {}
        """The columns that gave no field and no key."""
        self._settings = settings
        known = settings.site or settings.base
        self._site = settings.site or (known and Address(known.origin, "/"))
        self._rooted_only = settings.site is None and known != self._site
        self._origin = known.origin if known else None
        self._other_hosts = settings.reading.allow_hosts
        self._asked = {*settings.columns.values(), *settings.split_by}
        self._asked -= {key for key in settings.split_by if key.lower() in groups.DERIVED}
        self._headers: dict[str, None] = {}

    def accepted(self, tables: Iterable[Table]) -> Iterator[pl.DataFrame]:
        """The rows of one source. Those whose dates could mean two days wait for one that tells."""
        survey: dates.OrderSurvey | None = None
        waiting: list[tuple[Table, pl.DataFrame]] = []
        for table in tables:
            rows = self._fields(table)
            survey = survey or dates.OrderSurvey(table.source)
            if self._settings.date_order is None and not table.repairs:
                survey.observe(rows["lastmod"], _place(table, rows, named=False), rows)
            waiting.append((table, rows))
            if not survey.in_doubt:
                order = self._settings.date_order or survey.order
                yield from (self._judged(*each, order) for each in waiting if len(each[1]))
                waiting.clear()
        if survey and waiting:
            raise survey.refusal()

    def finish(self) -> None:
        """A column may be absent from some rows, but one that no source has is a mistake."""
        present = set(map(columns.plain, self._headers))
        absent = [name for name in self._asked if columns.plain(name) not in present]
        if absent and self.rows:
            name = min(absent)
            keys = f" (--split-by also takes {', '.join(groups.DERIVED)})"
            wanted = repr(name) + keys * (name in self._settings.split_by)
            raise columns.missing("The input", wanted, list(self._headers))

    def _fields(self, table: Table) -> pl.DataFrame:
        """The columns in use, as trimmed text under their own names, without the empty rows."""
        rows = table.rows
        headers = [name for name in rows.columns if name not in (ROW, FILE, FAULT)]
        self._headers |= dict.fromkeys(headers)
        fields = columns.fields_in(headers, self._settings.columns, table.source)
        if "loc" not in fields and headers:
            raise columns.no_urls(table.source, headers)
        keys = groups.key_columns(headers, self._settings.split_by, table.source)
        fields |= {f"key {key}": header for key, header in keys.items()}
        unused = (h for h in headers if h not in (*fields.values(), columns.EXPORTED_ONLY))
        self.unused |= dict.fromkeys(header.strip() for header in unused if header.strip())
        taken = {name: cleaned(rows[header], name, table.source) for name, header in fields.items()}
        absent = constant(None, len(rows), pl.String)
        kept = pl.DataFrame({**dict.fromkeys((*PAGE_FIELDS, FAULT), absent), **taken})
        kept = kept.with_columns(rows[name] for name in (ROW, FILE, FAULT) if name in rows.columns)
        # Joined exports repeat their header.
        is_header = kept["loc"].eq_missing(fields.get("loc", "").strip())
        if kept["loc"].has_nulls() or is_header.any():
            texts = (cs.string() - cs.by_name(FILE, require_all=False)).str.strip_chars() != ""
            others = (~cs.string() - cs.by_name(ROW, require_all=False)).is_not_null()
            filled = rows.select(pl.any_horizontal(texts, others, False).fill_null(False))
            kept = kept.filter(filled.to_series() & ~is_header)
        return kept

    def _judged(self, table: Table, given: pl.DataFrame, order: DateOrder | None) -> pl.DataFrame:
        self.rows += len(given)
        loc, why = self._locations(given["loc"])
        lastmod = given["lastmod"]
        if table.repairs and order is None:
            lastmod = dates.without_doubtful(lastmod)
        rows = pl.DataFrame(
            {
                "loc": loc,
                "lastmod": dates.w3c(lastmod, order, self._settings.timezone),
                "changefreq": mended(given["changefreq"], "changefreq"),
                "priority": mended(given["priority"], "priority"),
                "why": given[FAULT].fill_null(why) if given[FAULT].count() else why,
                "shown": given["loc"],
            }
        )
        for name, wanted in _WANTED.items():
            if name == "lastmod" and table.repairs and order is None:
                wanted += ", or is ambiguous without --date-order"
            if rows[name].null_count() > given[name].null_count():
                lost = rows[name].is_null() & given[name].is_not_null() & rows["why"].is_null()
                faulty = rows.with_columns(
                    why=pl.when(lost).then(pl.lit(wanted)).otherwise(_WHY),
                    shown=pl.when(lost).then(given[name]).otherwise(_SHOWN),
                )
                if table.repairs:
                    _record(self.repaired, table, given.filter(lost), faulty.filter(lost))
                else:
                    rows = faulty
        rows = self._with_blocks(rows, given)
        if rows["why"].count():
            invalid = rows["why"].is_not_null()
            _record(self.invalid, table, given.filter(invalid), rows.filter(invalid))
            rows, given = rows.filter(~invalid), given.filter(~invalid)
        return self._finished(rows, given)

    def _finished(self, rows: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
        keys = self._settings.split_by
        own = {key: given[f"key {key}"] for key in keys if f"key {key}" in given.columns}
        group = groups.group_of(rows, keys, own, self._site.path if self._site else "/")
        return rows[*PAGE_FIELDS, "blocks"].with_columns(group.alias("group"))

    def _locations(self, written: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Each URL as it will be written, and why it cannot be, if so."""
        loc, why = written, constant(None, len(written), pl.String)
        for mend in (self._full, locations.with_usual_origins):
            usual = starts_with(loc, f"{self._origin}/") & locations.are_finished(loc)
            if not (odd := ~usual.fill_null(False)).any():
                return loc, why
            loc = rewrite_where(loc, odd, mend)
        return loc, rewrite_where(why, odd, lambda _: self._why_not(loc.filter(odd)))

    def _why_not(self, loc: pl.Series) -> pl.Series:
        has_site = self._site is not None
        why = loc.to_frame("loc").select(locations.why_unusable(_LOC, has_site)).to_series()
        usable = loc.to_frame("loc").select(
            pl.when(why.is_null()).then(values.written_origin(_LOC))
        )
        origins = usable.to_series()
        for origin in origins.drop_nulls().unique(maintain_order=True) if not has_site else ():
            self._adopt(origin)
        return why.fill_null(map_distinct(origins, self._why_elsewhere))

    def _adopt(self, origin: str) -> None:
        if addresses.origin_of(origin) is None or addresses.is_on_host(origin, self._other_hosts):
            return
        if self._origin not in (None, origin):
            raise UsageError(
                f"The URLs are on {self._origin} and on {origin}. Name the site with --base-url"
            )
        self._origin, self.base = origin, Address(origin, "/")

    def _why_elsewhere(self, origin: str) -> str | None:
        if addresses.origin_of(origin) is None:
            return "the host or the port is not valid"
        if origin == self._origin or addresses.is_on_host(origin, self._other_hosts):
            return None
        return f"not on {self._origin} (see --allow-host)"

    def _full(self, urls: pl.Series) -> pl.Series:
        return locations.full_urls(urls, self._site, self._rooted_only)

    def _with_blocks(self, rows: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
        absent = pl.lit(None, pl.String)
        rows = rows.with_columns(blocks=absent, language=absent)
        for name in EXTENSIONS:
            if name in given.columns and given[name].count():
                from sitemapkit.builder.blocks import rendered

                made = rendered(given[name], name, rows["loc"], self._full, self._block_dates)
                joined = pl.concat_str("blocks", made["xml"], separator="\n", ignore_nulls=True)
                rows = rows.with_columns(
                    blocks=joined.replace("", None),
                    why=_WHY.fill_null(made["fault"] + "; the page"),
                    language=made["language"],
                )
        return rows

    def _block_dates(self, written: pl.Series) -> pl.Series:
        order = self._settings.date_order
        sure = written if order else dates.without_doubtful(written)
        return dates.w3c(sure, order, self._settings.timezone).fill_null(written)


def _place(table: Table, rows: pl.DataFrame, named: bool = True) -> pl.Expr:
    file = pl.col(FILE) if FILE in rows.columns else pl.lit(table.source)
    if ROW not in rows.columns:
        return file
    number = f"{table.unit} " + pl.col(ROW).cast(pl.String)
    return pl.concat_str(file, number, separator=", ", ignore_nulls=True) if named else number


def _record(faults: Faults, table: Table, given: pl.DataFrame, rows: pl.DataFrame) -> None:
    places = given.head(MOST_KEPT).with_columns(place=_place(table, given))["place"]
    first = zip(places, rows["why"].head(MOST_KEPT), rows["shown"].head(MOST_KEPT), strict=True)
    faults.add(
        len(rows),
        [
            InvalidRow(at, why, shown and addresses.without_credentials(shown))
            for at, why, shown in first
        ],
    )
