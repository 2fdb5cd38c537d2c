"""A few megabytes of entries, from one large file or many small ones, as tables."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.values import is_placeholder, is_relative
from sitemapkit.read import markup
from sitemapkit.read.document import Document, Piece
from sitemapkit.read.elements import ROOT_LEVEL, element_table, tokenise, with_entries_lifted
from sitemapkit.read.text_list import URL_LINE
from sitemapkit.tables.text import map_distinct, rewrite_where

_NAME, _LEVEL = pl.col("name"), pl.col("level")
_IS_ENTRY = (_NAME == "url") | (_NAME == "sitemap")


def is_feed(piece: Piece) -> bool:
    return piece.root.kind in ("rss", "atom")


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
        if is_feed(pieces[0]):
            from sitemapkit.read.feeds import as_sitemap_elements

            table = as_sitemap_elements(table)
        elif table["level"].max() > 1:  # type: ignore[operator]
            table = with_entries_lifted(table, _IS_ENTRY & ~pl.col("leaf"))
        self.elements = table.with_columns(slot=(_LEVEL <= 0).cum_sum() - 1)
        self.slots = self._slots()
        self._fields: dict[str, pl.DataFrame] = {}

    def _slots(self) -> pl.DataFrame:
        """With `file`, `entry` (its number in the file, if it is one) and `lists_child`."""
        tops = self.elements.lazy().filter(_LEVEL <= 0).select("token", "name", "text", "level")
        slots = tops.select(
            "token",
            "name",
            "text",
            piece=(_LEVEL == ROOT_LEVEL).cum_sum() - 1,
            is_entry=((_LEVEL == 0) & (_IS_ENTRY | (_NAME == "loc"))).fill_null(False),
        ).collect(engine="in-memory")
        running = slots["is_entry"].cum_sum()
        before = running.gather(slots["piece"].search_sorted(pl.Series(range(len(self._pieces)))))
        offsets = []
        for piece, start, end in zip(self._pieces, before, [*before[1:], running[-1]], strict=True):
            offsets.append(piece.document.entries_read - start)
            piece.document.entries_read += end - start
        of_piece = pl.DataFrame(
            {
                "file": pl.Series([p.document.number for p in self._pieces], dtype=pl.UInt32),
                "offset": offsets,
                "in_index": [piece.root.kind == "sitemapindex" for piece in self._pieces],
            }
        )[slots["piece"]]
        return slots.hstack(of_piece).select(
            "token",
            "name",
            "text",
            "file",
            "in_index",
            entry=pl.when("is_entry").then(pl.col("offset") + running).cast(pl.UInt32),
            lists_child=pl.when(_IS_ENTRY).then(_NAME == "sitemap").otherwise("in_index"),
        )

    def field(self, name: str) -> pl.DataFrame:
        """`slot`, `token` and `value` of each field of an entry with this name."""
        if name not in self._fields:
            self._fields[name] = self.with_values((name == _NAME) & (_LEVEL == 1))
        return self._fields[name]

    def with_values(self, wanted: pl.Expr, *columns: str) -> pl.DataFrame:
        """The wanted elements and their values, except those that a repair gave up on."""
        rows = self._select(wanted, "slot", "token", "text", *columns)
        rows = rows.with_columns(value=markup.values(rows["text"])).drop("text")
        return rows.filter(~pl.col("value").str.contains(markup.LOST)) if self._damaged else rows

    @cached_property
    def links(self) -> pl.DataFrame:
        """One row for each `loc`, and for each entry that has none.

        `written` is the value, or null if there is none. `loc` is the URL that it gives, or
        null if it gives none. `state` is null for a plain `<loc>`, and otherwise `absent`,
        `bare` (text in the entry itself), `markup` (it holds elements) or `lost` (to a repair).
        """
        locs = self._select((_NAME == "loc") & (_LEVEL <= 1), "slot", "token", "text", "leaf")
        locs = locs.select(
            "slot", "token", "text", state=pl.when(~pl.col("leaf")).then(pl.lit("markup"))
        )
        entry_slots = self.slots["entry"].is_not_null().arg_true()
        if not locs["slot"].equals(entry_slots, check_dtypes=False):
            locs = pl.concat([locs, self._without_loc(entry_slots, locs["slot"])]).sort("token")
        links = locs.hstack(self.slots.select("file", "entry", "lists_child")[locs["slot"]])
        links = links.with_columns(written=markup.values(locs["text"])).drop("text")
        written, state = pl.col("written"), pl.col("state")
        if self._damaged:
            lost = written.str.contains(markup.LOST)
            links = links.with_columns(state=pl.when(lost).then(pl.lit("lost")).otherwise(state))
        full = written.str.starts_with("https://") | written.str.starts_with("http://")
        if links.select((full & state.is_null()).all()).item():
            return links.with_columns(loc=written)
        return self._with_odd_urls(links, full)

    @cached_property
    def pages(self) -> pl.DataFrame:
        """The links that give a page's URL."""
        return self.links.filter(pl.col("loc").is_not_null() & ~pl.col("lists_child"))

    def first_values(self, name: str, slots: pl.Series) -> pl.Series:
        """For each of these entries, the value of its first field with this name."""
        rows = self.field(name)
        if rows["slot"].equals(slots) and rows["slot"].is_unique().all():
            return rows["value"].alias(name)
        return self.by_slot(rows, "value").gather(slots).alias(name)

    def by_slot(self, rows: pl.DataFrame, column: str) -> pl.Series:
        """For each slot, this column of the first of the rows that lies in it, or null."""
        first = rows["slot"].ne_missing(rows["slot"].shift())
        rows = rows if first.all() else rows.filter(first)
        return spread(rows[column], rows["slot"], len(self.slots))

    def lines(self, tokens: pl.Series) -> pl.Series:
        return self._lines.gather(tokens).alias("line")

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add `file`, `entry` and `line` to rows that have a `slot` and a `token`."""
        owners = self.slots.select("file", "entry")[rows["slot"]]
        return rows.with_columns(*owners, self.lines(rows["token"]))

    @cached_property
    def names(self) -> set[str]:
        """The known elements that occur at all."""
        return set(self.elements["name"].unique().drop_nulls())

    def mentions(self, text: bytes) -> bool:
        """Whether this occurs anywhere below the roots: a quick way to rule something out."""
        return any(text in piece.body for piece in self._pieces)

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

    @cached_property
    def _lines(self) -> pl.Series:
        breaks = self._tokens.str.count_matches("\n", literal=True)
        before = (breaks.cum_sum() - breaks).cast(pl.Int32)
        roots = self.elements["token"].filter(self.elements["level"] == ROOT_LEVEL)
        first_lines = [piece.document.line(piece.offset) for piece in self._pieces]
        shifts = pl.Series(first_lines, dtype=pl.Int32) - before.gather(roots)
        if len(shifts) == 1:
            return (before + shifts[0]).cast(pl.UInt32)
        return (before + spread(shifts, roots, len(before)).forward_fill()).cast(pl.UInt32)

    def _select(self, wanted: pl.Expr, *columns: str) -> pl.DataFrame:
        return self.elements.select(columns).filter(self.elements.select(wanted).to_series())

    def _without_loc(self, entry_slots: pl.Series, loc_slots: pl.Series) -> pl.DataFrame:
        slots = entry_slots.filter(~entry_slots.is_in(loc_slots.implode()))
        is_url = pl.col("text").str.contains(rf"^\s*(?:https?://|/)\S+\s*$|{markup.LOST}")
        return self.slots[slots].select(
            slot=slots,
            token="token",
            text=pl.when(is_url).then("text").otherwise(pl.lit("")),
            state=pl.when(is_url).then(pl.lit("bare")).otherwise(pl.lit("absent")),
        )

    def _with_odd_urls(self, links: pl.DataFrame, full: pl.Expr) -> pl.DataFrame:
        written, state = pl.col("written"), pl.col("state")
        remark = pl.col("file").is_in(self.files_of_kind("text")) & ~written.str.contains(URL_LINE)
        usable = (written != "") & ~is_placeholder(written) & ~remark
        links = links.with_columns(
            loc=pl.when(usable & (state.fill_null("bare") == "bare")).then(written)
        )
        relative = links.select(~full & is_relative(pl.col("loc"))).to_series()

        def resolved(_: pl.Series) -> pl.Series:
            parts = links.filter(relative).partition_by("file")
            return pl.concat(
                _resolved(p["loc"], self._document(p["file"][0]).address) for p in parts
            )

        return links.with_columns(loc=rewrite_where(links["loc"], relative, resolved))

    def _document(self, number: int) -> Document:
        return next(document for document in self.documents if document.number == number)


def spread(values: pl.Series, positions: pl.Series, length: int) -> pl.Series:
    """A column of nulls, with the values at these positions."""
    source = pl.repeat(None, length, dtype=pl.UInt32, eager=True)
    return values.gather(source.scatter(positions, pl.int_range(len(values), eager=True)))


def _resolved(urls: pl.Series, base: Address | None) -> pl.Series:
    if base is None:
        return urls
    from_root = urls.str.contains("^/(?:[^/]|$)") & ~urls.str.contains("/.", literal=True)
    urls = rewrite_where(urls, from_root, lambda paths: base.origin + paths)
    return rewrite_where(
        urls, ~from_root, lambda rest: map_distinct(rest, lambda url: addresses.resolve(url, base))
    )
