"""Well-formed XML as a table with one row for each element: the one extraction."""

from collections.abc import Sequence

import polars as pl

from sitemapkit.protocol.vocabulary import ELEMENTS
from sitemapkit.read import markup, namespaces
from sitemapkit.read.document import Piece
from sitemapkit.tables.rows import constant, rows_where
from sitemapkit.tables.text import rewrite_where

NAME = pl.Enum(ELEMENTS)
ROOT_LEVEL = -1

_BALANCED_QUOTES = r"""(?:[^>"']|"[^"]*"|'[^']*')*"""


def tokenise(pieces: Sequence[Piece]) -> pl.DataFrame:
    """Each `tag`, whether it `opens`, and the `text` up to the next. Each piece has a root."""
    if namespaces.need_resolving(pieces):
        parts = (part for p in pieces for part in (p.root.start_tag, p.body, p.root.end_tag))
    else:
        parts = (part for p in pieces for part in (b"<urlset>", p.body, b"</urlset>"))
    xml = markup.flattened(b"".join(parts))
    # Rows that end at `<`, with fields that end at `>`: the CSV reader is the fastest splitter.
    tokens = pl.scan_csv(
        xml,
        eol_char="<",
        separator=">",
        quote_char=None,
        has_header=False,
        skip_lines=1,
        schema={"tag": pl.String, "text": pl.String},
        empty_string_is_null=False,
        truncate_ragged_lines=True,
        extra_columns="ignore",
    ).collect(engine="in-memory")
    # The size is that of the text alone, so this holds exactly when no byte was dropped.
    if tokens.estimated_size() + 2 * len(tokens) != len(xml):
        tokens = _split_with_care(xml)
    # Every name sorts after the slash that starts an end tag.
    return tokens.hstack([(tokens["tag"] >= "0").alias("opens")])


def _split_with_care(xml: bytes) -> pl.DataFrame:
    """For XML that has a raw `>` in its text or in an attribute."""
    tokens = pl.Series("tag", [xml]).cast(pl.String).str.split("<").explode().slice(1)
    tags = tokens.str.split_exact(">", 0).struct[0]
    inside_quotes = ~tags.str.contains(f"^{_BALANCED_QUOTES}$")
    whole = tokens.filter(inside_quotes).str.extract(f"^({_BALANCED_QUOTES})>")
    tags = rewrite_where(tags, inside_quotes, lambda cut: whole.fill_null(cut))
    after_tag = pl.col("text").cast(pl.Binary).bin.slice(pl.col("tag").str.len_bytes() + 1)
    return pl.DataFrame({"tag": tags, "text": tokens}).with_columns(after_tag.cast(pl.String))


def element_table(tokens: pl.DataFrame, pieces: Sequence[Piece]) -> pl.DataFrame:
    """The columns:

    - `token`: its place in `tokens`, from which its line follows
    - `level`: -1 for a root, 0 for an entry, 1 for a field, and so on
    - `name`: one of `ELEMENTS`, whatever prefix it was written with, or null
    - `label`: starts with its name under the customary prefix, for those that are not known
    - `tag`, `text`: the start tag, and the text up to the next tag, both as written
    - `leaf`: whether it holds no elements
    - `miscased`: whether `name` differs from what was written by its letter case
    """
    opens = tokens["opens"]
    tags, texts = rows_where(tokens.drop("opens"), opens).get_columns()
    numbers = pl.int_range(len(tokens), dtype=pl.UInt32, eager=True).filter(opens.rechunk())
    names = tags.cast(NAME, strict=False)
    # Each token before this one is a start tag, counted by the row number, or an end tag.
    level = pl.int_range(ROOT_LEVEL, 2 * len(tags) + ROOT_LEVEL, 2, dtype=pl.Int32, eager=True)
    level -= numbers.cast(pl.Int32)
    leaf = (numbers[1:] - numbers[:-1] > 1).extend(pl.Series([True]))
    # Most tags are a bare, known name. The others get the costlier treatment.
    odd = names.is_null() if names.has_nulls() else constant(False, len(names), pl.Boolean)
    odd_tags = tags.filter(odd)
    if len(odd_tags) and (closes_itself := odd_tags.str.ends_with("/")).any():
        empty = odd.clone().scatter(odd.arg_true(), closes_itself)
        level -= (empty.cum_sum() - empty).cast(pl.Int32)
        texts, leaf = texts.set(empty, ""), leaf | empty
    table = pl.DataFrame(
        {"token": numbers, "tag": tags, "level": level, "text": texts, "leaf": leaf, "label": tags}
    )
    if len(odd_tags) and odd_tags.str.contains("xmlns", literal=True).any():
        table = table.with_columns(label=namespaces.resolved_names(table, pieces))
        names = table["label"].cast(NAME, strict=False)
        odd = names.is_null()
        odd_tags = table["label"].filter(odd)
    miscased = constant(False, len(names), pl.Boolean, "miscased")
    # A feed's elements get their names from `feeds`.
    if len(odd_tags) and not pieces[0].root.is_feed:
        names = _with_odd_names(names, odd.arg_true(), markup.tag_names(odd_tags), miscased)
    return table.hstack([names.alias("name"), miscased])


def _with_odd_names(
    names: pl.Series, odd_rows: pl.Series, odd_names: pl.Series, miscased: pl.Series
) -> pl.Series:
    known = odd_names.cast(NAME, strict=False)
    if known.has_nulls():
        unknown = known.is_null()
        lowered = odd_names.filter(unknown).str.to_lowercase().cast(NAME, strict=False)
        if lowered.is_not_null().any():
            miscased.scatter(odd_rows.filter(unknown), lowered.is_not_null())
            known = odd_names.str.to_lowercase().cast(NAME, strict=False)
    return names.to_physical().scatter(odd_rows, known.to_physical()).cat.to(NAME)


def with_entries_lifted(table: pl.DataFrame, is_entry: pl.Expr) -> pl.DataFrame:
    """Put entries that lie inside other elements on level 0, with all that they hold."""
    level = pl.col("level")
    own_level = pl.when(is_entry | (level <= 0)).then(level.clip(0)).forward_fill()
    return table.with_columns(
        level=pl.when(level == ROOT_LEVEL).then(level).otherwise((level - own_level).clip(0))
    )
