"""XML's spellings of text: CDATA, comments, references and attributes, a column at a time."""

import re

import polars as pl

from sitemapkit.tables.text import joined, map_distinct, rewrite_where

# Stands for a line break inside a comment: it counts as a line, and is no part of a value.
HIDDEN_BREAK = "&\n;"
# A noncharacter that a repair leaves in a value that cannot be trusted. The value is withheld.
LOST = "\ufdd0"
OPAQUE_SPAN = re.compile(rb"<!--.*?(?:(-->)|\Z)|<!\[CDATA\[.*?(?:(\]\]>)|\Z)", re.DOTALL)

_WHITE_SPACE = " \t\r\n"
_ATTRIBUTE = re.compile(
    r"""(?<![^\s"'])([^\s="']+)\s*=\s*(?:"([^"]*)"|'([^']*)'|[“‘]([^”’]*)[”’]|([^\s"']+))"""
)
_NAMED = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", HIDDEN_BREAK: ""}
# An unclosed one runs to the end, or each would be searched to the end on its own.
_OPAQUE = r"(?s)<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)"


def escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])


def flattened(data: bytes, hidden_break: str = HIDDEN_BREAK) -> bytes:
    """XML with CDATA as escaped text, and no comments or instructions."""
    # A search for one rare byte is far quicker than any for two, of which `rfind` is the quickest.
    if not any(mark in data and data.rfind(b"<" + mark) >= 0 for mark in (b"!", b"?")):
        return data
    xml = pl.Series("part", [data]).cast(pl.String)
    part = pl.col("part")
    parts = xml.to_frame().select(part.str.split(_OPAQUE, literal=False, inclusive=True).explode())
    halves = pl.col("halves").struct
    breaks = halves[1].str.count_matches("\n", literal=True)
    without_markup = pl.lit(hidden_break).repeat_by(breaks).list.join("")
    rewrites = (
        ("<![CDATA[", "]]>", escaped(halves[1].str.strip_suffix("]]>"))),
        ("<!--", "-->", without_markup),
        ("<?", "?>", without_markup),
    )
    # All three are decided first: what one rewrite leaves may end like another kind.
    endings = [parts.select(part.str.ends_with(closer)).to_series() for _, closer, _ in rewrites]
    column = parts["part"]
    for (opener, _, inside), ends_so in zip(rewrites, endings, strict=True):
        column = rewrite_where(
            column,
            ends_so,
            lambda found, opener=opener, inside=inside: (  # type: ignore[misc]
                found.str.splitn(opener, 2)
                .to_frame("halves")
                .select(pl.concat_str(halves[0], inside, ignore_nulls=True))
                .to_series()
            ),
        )
    return joined(column)


def unescaped(text: pl.Series) -> pl.Series:
    return rewrite_where(text, text.str.contains("&", literal=True), _without_references)


def values(text: pl.Series) -> pl.Series:
    """Element text as a parser would give it, trimmed."""
    whole = joined(text)
    if b"&" in whole:
        text = unescaped(text)
    # A numeric reference may stand for white space.
    is_spaced = any(byte in whole for byte in f"{_WHITE_SPACE}#".encode())
    return text.str.strip_chars(_WHITE_SPACE) if is_spaced else text


def _without_references(text: pl.Series) -> pl.Series:
    replacements = dict(_NAMED)
    numeric = text.filter(text.str.contains("&#", literal=True))
    for reference in numeric.str.extract_all("&#x?[0-9A-Fa-f]+;").explode().drop_nulls().unique():
        digits = reference[2:-1]
        replacements[reference] = chr(
            int(digits[1:], 16) if digits[0] == "x" else int(digits.lstrip("0") or "0")
        )
    return text.str.replace_many(replacements)


def tag_names(tags: pl.Series) -> pl.Series:
    """The name in each start tag."""
    spaced = rewrite_where(tags, tags.str.contains("[\n\t]"), _on_one_line)
    return spaced.str.split_exact(" ", 0).struct[0].str.strip_suffix("/").alias(tags.name)


def attributes(tags: pl.Series) -> pl.Series:
    """The attributes of each start tag, each in the form ` name="value"`."""
    spaced = rewrite_where(tags, tags.str.contains("[\n\t]"), _on_one_line)
    written = " " + spaced.str.strip_suffix("/").str.splitn(" ", 2).struct[1]
    return rewrite_where(written, written.str.contains("='|= | ="), _double_quoted)


def attribute(written: pl.Series, name: str) -> pl.Series:
    """One attribute's value, from what `attributes` returned."""
    rest = written.str.splitn(f' {name}="', 2).struct[1]
    if rest.null_count() == len(rest):
        return rest.alias(name)
    return values(rest.str.split_exact('"', 0).struct[0]).alias(name)


def _on_one_line(tags: pl.Series) -> pl.Series:
    return tags.str.replace_many(["\n", "\t"], [" ", " "])


def _double_quoted(written: pl.Series) -> pl.Series:
    simple = ~written.str.contains('"|= | =')
    written = rewrite_where(written, simple, lambda s: s.str.replace_all("'", '"', literal=True))
    return rewrite_where(written, ~simple, lambda mixed: map_distinct(mixed, respelled))


def respelled(written: str) -> str:
    """Attributes in the plain form, from any that a person could have meant."""
    return "".join(
        ' {}="{}"'.format(name, "".join(value).replace('"', "&quot;"))
        for name, *value in _ATTRIBUTE.findall(written)
    )
