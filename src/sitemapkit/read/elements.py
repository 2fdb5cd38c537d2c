"""Well-formed XML as a table with one row for each element: the one extraction."""

from collections.abc import Sequence

import polars as pl

from sitemapkit.protocol.vocabulary import ELEMENTS
from sitemapkit.read import markup, namespaces
from sitemapkit.read.document import Piece
from sitemapkit.tables.text import rewrite_where

NAME = pl.Enum(ELEMENTS)
ROOT_LEVEL = -1

_BALANCED_QUOTES = r"""(?:[^>"']|"[^"]*"|'[^']*')*"""


def tokenise(pieces: Sequence[Piece]) -> pl.Series:
    """What follows each `<`. Every piece stands inside a root element of its own."""
    parts = (part for p in pieces for part in (p.root.start_tag, p.body, p.root.end_tag))
    xml = markup.flattened(pl.Series("token", [b"".join(parts)]).cast(pl.String))
    return xml.str.split("<").explode().slice(1)


def element_table(tokens: pl.Series, pieces: Sequence[Piece]) -> pl.DataFrame:
    """The columns:

    - `token`: its place in `tokens`, from which its line follows
    - `level`: -1 for a root, 0 for an entry, 1 for a field, and so on
    - `name`: one of `ELEMENTS`, whatever prefix it was written with, or null
    - `label`: starts with its name under the customary prefix, for those that are not known
    - `tag`, `text`: the start tag, and the text up to the next tag, both as written
    - `leaf`: whether it holds no elements
    - `miscased`: whether `name` differs from what was written by its letter case
    """
    opens = ~tokens.str.starts_with("/")
    starts = tokens.filter(opens)
    tags = starts.str.split_exact(">", 0).struct[0]
    names = tags.cast(NAME, strict=False)
    # Most tags are a bare, known name. The others get the costlier treatment.
    odd = names.is_null()
    odd_rows = odd.arg_true()
    odd_tags = tags.gather(odd_rows)
    if not odd_tags.str.contains(f"^{_BALANCED_QUOTES}$").all():
        whole = starts.filter(odd).str.extract(f"^({_BALANCED_QUOTES})>").fill_null(odd_tags)
        tags, odd_tags = rewrite_where(tags, odd, lambda _: whole), whole
    token, empty, tag = pl.col("token"), pl.col("empty"), pl.col("tag")
    row = pl.int_range(pl.len(), dtype=pl.Int32)
    # Each token before this one is a start tag, counted by `row`, or an end tag.
    depth = 2 * row - token.cast(pl.Int32)
    columns = {"token": opens.arg_true(), "tag": tags, "text": starts}
    text = pl.col("text").cast(pl.Binary).bin.slice(tag.str.len_bytes() + 1).cast(pl.String)
    leaf = token.shift(-1, fill_value=len(tokens)) > token + 1
    if odd_tags.str.ends_with("/").any():
        columns["empty"] = tags.str.ends_with("/")
        depth -= (empty.cum_sum() - empty).cast(pl.Int32)
        text, leaf = pl.when(empty).then(pl.lit("")).otherwise(text), leaf | empty
    table = pl.DataFrame(columns).select(
        "token", "tag", level=depth + ROOT_LEVEL, text=text, leaf=leaf, label=tag
    )
    if namespaces.need_resolving(pieces, odd_tags):
        table = table.with_columns(label=namespaces.resolved_names(table, pieces))
        odd_rows, odd_names = pl.int_range(len(table), eager=True), table["label"]
    else:
        odd_names = markup.tag_names(odd_tags)
    known = odd_names.cast(NAME, strict=False)
    miscased = pl.repeat(False, len(table), eager=True)
    if known.has_nulls():
        lowered = odd_names.filter(known.is_null()).str.to_lowercase().cast(NAME, strict=False)
        if lowered.is_not_null().any():
            miscased.scatter(odd_rows.filter(known.is_null()), lowered.is_not_null())
            known = odd_names.str.to_lowercase().cast(NAME, strict=False)
    names = names.to_physical().scatter(odd_rows, known.to_physical()).cat.to(NAME)
    return table.with_columns(name=names, miscased=miscased)


def with_entries_lifted(table: pl.DataFrame, is_entry: pl.Expr) -> pl.DataFrame:
    """Put entries that lie inside other elements on level 0, with all that they hold."""
    level = pl.col("level")
    if not table.select((is_entry & (level > 0)).any()).item():
        return table
    own_level = pl.when(is_entry | (level <= 0)).then(level.clip(0)).forward_fill()
    return table.with_columns(
        level=pl.when(level == ROOT_LEVEL).then(level).otherwise((level - own_level).clip(0))
    )
