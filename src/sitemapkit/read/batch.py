"""A few megabytes of entries, from one large file or many small ones, as tables."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from sitemapkit.caching import cached_property
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.values import is_placeholder, is_relative
from sitemapkit.protocol.vocabulary import ELEMENTS
from sitemapkit.read import markup
from sitemapkit.read.document import Document, Piece
from sitemapkit.read.elements import ROOT_LEVEL, element_table, tokenise, with_entries_lifted
from sitemapkit.read.lines import Lines
from sitemapkit.read.stray import stray_text
from sitemapkit.read.text_list import URL_LINE
from sitemapkit.tables.rows import constant, equals_previous, rows_at, rows_where, spread
from sitemapkit.tables.text import map_distinct, rewrite_where, starts_with

_SCHEMES = ("https://", "http://")
_NAME, _LEVEL = pl.col("name"), pl.col("level")
_IS_ENTRY = (_NAME == "url") | (_NAME == "sitemap")


class Batch:
    """The pieces are all from feeds or all from sitemaps, and a file's come in their order.

    `elements` is described in `element_table`. Its `slot` column points into `slots`, which
    has a row for each root and each element directly inside one.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self.documents = list(dict.fromkeys(piece.document for piece in pieces))
        self._tokens = tokenise(pieces)
        table = element_table(self._tokens, pieces)
        self.nested = table["token"].clear()
        """The entries that were written inside another element."""
        if pieces[0].root.is_feed:
            from sitemapkit.read.feeds import as_sitemap_elements

            table = as_sitemap_elements(table)
        elif table["level"].max() > 1:  # type: ignore[operator]
            is_entry = _IS_ENTRY & ~pl.col("leaf")
            self.nested = table["token"].filter(table.select(is_entry & (_LEVEL > 0)).to_series())
            table = with_entries_lifted(table, is_entry) if len(self.nested) else table
        is_top = table["level"] <= 0
        self.elements = table.hstack([(is_top.cum_sum() - 1).alias("slot")])
        self.slots = self._slots(rows_where(table["token", "name", "level"], is_top))
        self._fields: dict[str, pl.DataFrame] = {}
        self._no_stray_text_from = math.inf

    def _slots(self, tops: pl.DataFrame) -> pl.DataFrame:
        """With `file`, `entry` (its number in the file, if it is one) and `lists_child`."""
        codes, is_root = tops["name"].to_physical(), tops["level"] == ROOT_LEVEL
        codes = codes.fill_null(len(ELEMENTS)) if codes.has_nulls() else codes
        is_url, is_child, is_loc = (
            codes == ELEMENTS.index(name) for name in ("url", "sitemap", "loc")
        )
        is_entry = (is_url | is_child | is_loc) & ~is_root
        running = is_entry.cum_sum()
        before = running.filter(is_root).to_list()
        first_numbers = []
        for piece, start, end in zip(self._pieces, before, [*before[1:], running[-1]], strict=True):
            piece.document.renumber(piece.repairs)
            first_numbers.append(piece.document.entries_read - start)
            piece.document.entries_read += end - start
        places = is_root.cum_sum() - 1 if len(self._pieces) > 1 else None

        def for_each_slot(values: list[Any], dtype: type[pl.DataType]) -> pl.Series:
            column = pl.Series(values, dtype=dtype)
            if places is None or len(set(values)) == 1:
                return column.new_from_index(0, len(tops))
            return column[places]

        in_index = for_each_slot([p.root.kind == "sitemapindex" for p in self._pieces], pl.Boolean)
        entries = (for_each_slot(first_numbers, pl.Int64) + running).cast(pl.UInt32)
        columns = {
            "file": for_each_slot([p.document.number for p in self._pieces], pl.UInt32),
            "in_index": in_index,
            "entry": entries.set(~is_entry, None),
            "lists_child": is_child | (in_index & ~is_url),
        }
        return tops[["token", "name"]].hstack(pl.DataFrame(columns))

    def field(self, name: str) -> pl.DataFrame:
        """`slot`, `token` and `value` of each field of an entry with this name."""
        if name not in self._fields:
            wanted = (self.elements["name"] == name) & (self.elements["level"] == 1)
            rows = rows_where(self.elements["slot", "token", "text"], wanted)
            rows = rows.hstack([markup.values(rows["text"]).alias("value")]).drop("text")
            if self._damaged:
                # A repair gave up on these.
                rows = rows_where(rows, ~rows["value"].str.contains(markup.LOST))
            self._fields[name] = rows
        return self._fields[name]

    @cached_property
    def links(self) -> pl.DataFrame:
        """One row for each `loc`, and for each entry that has none.

        `written` is the value, or null if there is none. `loc` is the URL that it gives, or
        null if it gives none. `state` is null for a plain `<loc>`, and otherwise `absent`,
        `bare` (text in the entry itself), `markup` (it holds elements) or `lost` (to a repair).
        """
        is_loc = (self.elements["name"] == "loc") & (self.elements["level"] <= 1)
        locs = rows_where(self.elements["slot", "token", "text", "leaf"], is_loc)
        states = constant(None, len(locs), pl.String, "state")
        states = states if locs["leaf"].all() else states.set(~locs["leaf"], "markup")
        locs = locs["slot", "token", "text"].hstack([states])
        entry_slots = self.slots["entry"].is_not_null().arg_true()
        if not locs["slot"].equals(entry_slots, check_dtypes=False):
            locs = pl.concat([locs, self._without_loc(entry_slots, locs["slot"])]).sort("token")
        owners = rows_at(self.slots["file", "entry", "lists_child"], locs["slot"])
        written = markup.values(locs["text"]).alias("written")
        links = locs["slot", "token", "state"].hstack([*owners.get_columns(), written])
        if self._damaged:
            links = links.with_columns(
                links["state"].set(written.str.contains(markup.LOST), "lost")
            )
        usual, other = sorted(_SCHEMES, key=str(written.first()).startswith, reverse=True)
        full = starts_with(written, usual)
        full = full if full.all() else full | starts_with(written, other)
        if full.all() and links["state"].null_count() == len(links):
            return links.hstack([written.alias("loc")])
        return self._with_odd_urls(links, full)

    @cached_property
    def pages(self) -> pl.DataFrame:
        """The links that give a page's URL."""
        is_page = self.links["loc"].is_not_null() & ~self.links["lists_child"]
        return rows_where(self.links, is_page)

    def first_values(self, name: str, slots: pl.Series) -> pl.Series:
        """For each of these entries, the value of its first field with this name."""
        rows = self.field(name)
        if rows["slot"].equals(slots) and not equals_previous(slots).any():
            return rows["value"].alias(name)
        return self.by_slot(rows, "value").gather(slots).alias(name)

    def by_slot(self, rows: pl.DataFrame, column: str) -> pl.Series:
        """For each slot, this column of the first of the rows that lies in it, or null."""
        first = rows["slot"].ne_missing(rows["slot"].shift())
        rows = rows if first.all() else rows.filter(first)
        return spread(rows[column], rows["slot"], len(self.slots))

    def stray_text(self, least_bytes: int) -> pl.DataFrame:
        """`slot`, `token` and `value` of the text between elements that is no entry's URL."""
        if self._pieces[0].root.is_feed or least_bytes >= self._no_stray_text_from:
            return pl.DataFrame()
        if (found := stray_text(self._tokens, self.elements, least_bytes)).is_empty():
            self._no_stray_text_from = least_bytes
            return found
        # A bare URL in an entry, and what an unknown element holds, are accounted for already.
        bare = self.links["token"].filter(self.links["state"].is_not_null())
        names, known = self.slots["name"], ["url", "sitemap", "urlset", "sitemapindex"]
        unknown = self.slots["token"].filter(~names.is_in(known).fill_null(False))
        rows = found.filter(~pl.col("token").is_in(pl.concat([bare, unknown]).implode()))
        before = self.elements["token"].search_sorted(rows["token"], "right") - 1
        return rows.with_columns(self.elements["slot"][before])

    @cached_property
    def lines(self) -> Lines:
        """Call it with tokens. It may outlive the batch."""
        roots = self.elements["token"].filter(self.elements["level"] == ROOT_LEVEL)
        return Lines(self._tokens, roots, [p.document.line(p.offset) for p in self._pieces])

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add `file`, `entry` and `line` to rows that have a `slot` and a `token`."""
        owners = self.slots.select("file", "entry")[rows["slot"]]
        return rows.with_columns(*owners, self.lines(rows["token"]))

    @cached_property
    def names(self) -> set[str]:
        """The known elements that occur at all."""
        return set(self.elements["name"].unique().drop_nulls())

    @property
    def declares_namespaces(self) -> bool:
        """False if no element below the roots does. Labels are the tags until any is resolved."""
        return not self.elements["label"].equals(self.elements["tag"])

    @cached_property
    def cut_slots(self) -> pl.Series:
        """The last entry of each file that stops short, which may have lost fields."""
        files = [piece.document.number for piece in self._pieces if piece.cut]
        if not files:
            return self.links["slot"].clear()
        links = self.links.filter(pl.col("file").is_in(files))
        return links.unique("file", keep="last").get_column("slot")

    def files_of_kind(self, *kinds: str) -> list[int]:
        return [document.number for document in self.documents if document.kind in kinds]

    @cached_property
    def _damaged(self) -> bool:
        return any(document.defects for document in self.documents)

    def _without_loc(self, entry_slots: pl.Series, loc_slots: pl.Series) -> pl.DataFrame:
        slots = entry_slots.filter(~entry_slots.is_in(loc_slots.implode()))
        is_url = pl.col("text").str.contains(rf"^\s*(?:https?://|/)\S+\s*$|{markup.LOST}")
        tops = rows_where(self.elements[["token", "text"]], self.elements["level"] <= 0)
        return tops[slots].select(
            slot=slots,
            token="token",
            text=pl.when(is_url).then("text").otherwise(pl.lit("")),
            state=pl.when(is_url).then(pl.lit("bare")).otherwise(pl.lit("absent")),
        )

    def _with_odd_urls(self, links: pl.DataFrame, full: pl.Series) -> pl.DataFrame:
        written, state = pl.col("written"), pl.col("state")
        remark = pl.col("file").is_in(self.files_of_kind("text")) & ~written.str.contains(URL_LINE)
        usable = (written != "") & ~is_placeholder(written) & ~remark
        # Pasted text brings invisible characters that XML does not count as white space.
        trimmed = written.str.strip_chars("\xa0\u200b\u200e\u200f\u3000\ufeff ")
        links = links.with_columns(
            loc=pl.when(usable & (trimmed != "") & (state.fill_null("bare") == "bare")).then(
                trimmed
            )
        )
        relative = ~full & links.select(is_relative(pl.col("loc"))).to_series()

        def resolved(_: pl.Series) -> pl.Series:
            parts = links.filter(relative).partition_by("file")
            return pl.concat(
                _resolved(p["loc"], self._document(p["file"][0]).address) for p in parts
            )

        return links.with_columns(loc=rewrite_where(links["loc"], relative, resolved))

    def _document(self, number: int) -> Document:
        return next(document for document in self.documents if document.number == number)


def _resolved(urls: pl.Series, base: Address | None) -> pl.Series:
    if base is None:
        return urls
    from_root = urls.str.contains("^/(?:[^/]|$)") & ~urls.str.contains("/.", literal=True)
    urls = rewrite_where(urls, from_root, lambda paths: base.origin + paths)
    return rewrite_where(
        urls, ~from_root, lambda rest: map_distinct(rest, lambda url: addresses.resolve(url, base))
    )
