"""Give elements their customary prefixes, where a file uses others."""

import re
from collections.abc import Sequence

import polars as pl

from sitemapkit.protocol.vocabulary import NAMESPACES, meant_prefix
from sitemapkit.read import markup
from sitemapkit.read.document import Piece, Root

FOREIGN = "other"
DECLARATION = r' xmlns(?::[^\s=]+)?="[^"]*"'

_PREFIX_AND_URI = re.compile(r' xmlns(?::([^\s=]+))?="([^"]*)"')
# Nothing that is read lies deeper.
_DEEPEST_LEVEL = 6


def need_resolving(pieces: Sequence[Piece]) -> bool:
    """Whether the roots' declarations can change what any name below them means."""
    roots = {piece.root.start_tag: piece.root for piece in pieces}
    return not all(map(_is_customary, roots.values()))


def resolved_names(table: pl.DataFrame, pieces: Sequence[Piece]) -> pl.Series:
    """Each name is resolved once for each distinct chain of declarations above it."""
    own = {piece.root.namespace for piece in pieces}
    declaring = table["tag"].str.contains("xmlns", literal=True)
    declared = markup.attributes(table["tag"].filter(declaring))
    if declared.n_unique() > len(pieces) + 16:
        declared = declared.str.extract_all(DECLARATION).list.join("")
    texts = ["", *declared.drop_nulls().unique().to_list()]
    ids = pl.zeros(len(table), pl.UInt32, eager=True).scatter(
        declaring.arg_true(),
        declared.replace_strict(texts[1:], range(1, len(texts)), default=0, return_dtype=pl.UInt32),
    )
    level = pl.col("level")
    levels = table["level"].filter(declaring).unique().sort().to_list()
    keys = table.select("level", id=ids).select(
        (pl.when(level == at).then("id").when(level < at).then(0).forward_fill()).alias(str(at))
        for at in levels
        if at <= _DEEPEST_LEVEL
    )
    keys = keys.with_columns(written=markup.tag_names(table["tag"]))
    distinct = keys.unique()
    labels = [
        _label(written, "".join(texts[number or 0] for number in chain), own)
        for *chain, written in distinct.iter_rows()
    ]
    labelled = distinct.with_columns(label=pl.Series(labels, dtype=pl.String))
    return keys.join(labelled, keys.columns, "left", nulls_equal=True, maintain_order="left")[
        "label"
    ]


def _prefix_for(uri: str, own: set[str]) -> str:
    # An element in no namespace is taken for a sitemap's; the checker reports it.
    meant = "" if uri in own or not uri else meant_prefix(uri)
    return FOREIGN if meant is None else meant


def _label(written: str, declarations: str, own: set[str]) -> str:
    prefix, _, local = written.rpartition(":")
    uri = dict(_PREFIX_AND_URI.findall(declarations)).get(prefix)
    customary = prefix if uri is None else _prefix_for(uri, own)
    return f"{customary}:{local}" if customary else local


def _is_customary(root: Root) -> bool:
    return all(
        _prefix_for(uri, {root.namespace}) == (prefix if prefix in NAMESPACES else FOREIGN)
        for prefix, uri in root.declarations.items()
    )
