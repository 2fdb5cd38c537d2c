"""Images, videos, news and alternates: judged by `protocol.extensions`, and written as XML."""

import json
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from sitemapkit.builder import cells, xml
from sitemapkit.protocol import extensions, limits, schema, values, vocabulary
from sitemapkit.read.wellformed import WELL_FORMED, judge
from sitemapkit.tables.text import map_distinct

Mend = Callable[[pl.Series], pl.Series]

_PREFIXES = {"images": "image", "videos": "video", "news": "news"}
_MOST = {"images": limits.MAX_IMAGES, "news": 1}
_URL_FIELDS = ("loc", "thumbnail_loc", "content_loc", "player_loc", "uploader_info", "href")
_DATE_FIELDS = ("publication_date", "expiration_date")
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{FDD0}\x{FFFE}\x{FFFF}]"
_PAGE = pl.col("page")
_Test = tuple[pl.Expr, str]


def rendered(
    column: pl.Series, name: str, pages: pl.Series, mend_urls: Mend, mend_dates: Mend
) -> pl.DataFrame:
    """For each row: `xml`, with a line for each block; `fault`; and the page's own `language`."""
    rows = cells.typed(column, name).with_columns(page=pages).with_row_index("owner")
    blocks = rows.filter(pl.col("blocks").list.len() > 0).drop("fault").explode("blocks")
    blocks = blocks.unnest("blocks")
    blocks = blocks.drop(
        c.name for c in blocks if c.null_count() == len(c) > 0 and c.name != "page"
    )
    blocks = blocks.with_columns(
        pl.col(pl.String).exclude("page").str.strip_chars(" \t\r\n").replace("", None)
    )
    for fields, mend in ((_URL_FIELDS, mend_urls), (_DATE_FIELDS, mend_dates)):
        blocks = blocks.with_columns(
            mend(blocks[f]).alias(f) for f in fields if f in blocks.columns
        )
    fields_of = _Fields(blocks.columns)
    if name == "alternates":
        tests, text = _alternate_tests(fields_of), _alternate(fields_of)
    else:
        prefix = _PREFIXES[name]
        if "other" in blocks.columns:
            blocks = blocks.with_columns(_others(blocks["other"], prefix))
        fields_of = _Fields(blocks.columns)
        tests, text = _block_tests(prefix, fields_of), _block(prefix, fields_of)
    code = fields_of("hreflang")
    judged = blocks.select(
        "owner",
        xml=text,
        fault=pl.coalesce(pl.when(test).then(pl.lit(why)) for test, why in tests),
        language=pl.when((fields_of("href") == _PAGE) & (code != "x-default")).then(code),
    )
    gathered = judged.group_by("owner", maintain_order=True).agg(
        "xml", pl.col("language").min(), why=pl.col("fault").drop_nulls().first(), count=pl.len()
    )
    most = _MOST.get(name, limits.MAX_BYTES)
    joined = pl.col("xml").list.join("\n")
    rows = rows.select("owner", "fault").join(gathered, "owner", "left", maintain_order="left")
    return rows.select(
        "language",
        xml=joined,
        fault=pl.coalesce(
            "fault",
            "why",
            pl.when(pl.col("count") > most).then(pl.lit(f"{name}: a page takes {most:,} at most")),
            pl.when(joined.str.contains(_NOT_XML)).then(
                pl.lit(f"{name}: a value holds a character that XML forbids")
            ),
        ),
    )


class _Fields:
    """Most fields are empty throughout a batch; those are dropped, and cost nothing."""

    def __init__(self, present: list[str]) -> None:
        self.present = present

    def __call__(self, name: str) -> pl.Expr:
        return pl.col(name) if name in self.present else pl.lit(None, pl.String)


def _alternate_tests(field: _Fields) -> Iterator[_Test]:
    code = field("hreflang")
    yield ~values.is_readable_url(field("href")).fill_null(False), "an alternate needs a full URL"
    yield code.is_null() & field("media").is_null(), "an alternate needs its hreflang"
    if "hreflang" in field.present:
        yield ~extensions.HREFLANG.holds(code), f"hreflang must be {extensions.HREFLANG.wording}"


def _alternate(field: _Fields) -> pl.Expr:
    names = [name for name in ("hreflang", "media", "href") if name in field.present]
    attributes = (_attribute(name, field(name)) for name in names)
    return _together(pl.lit('<xhtml:link rel="alternate"'), *attributes, pl.lit("/>"))


def _block_tests(prefix: str, field: _Fields) -> Iterator[_Test]:
    for names in extensions.REQUIRED[prefix]:
        absent = pl.all_horizontal(field(name).is_null() for name in names)
        yield absent, f"the {prefix} has no {' or '.join(names)}"
    for name in field.present:
        if demand := extensions.DEMANDS.get(f"{prefix}:{name}"):
            fails = field(name).is_not_null() & ~demand.holds(field(name)).fill_null(False)
            yield fails, f"{prefix}:{name} must be {demand.wording}"
    yield field("other_xml") == "", f"the {prefix} repeats a tag, or has one that is not valid XML"
    if prefix != "video":
        return
    for name in ("restriction", "platform"):
        known = field(f"{name}_relationship").is_in(extensions.RELATIONSHIPS).fill_null(False)
        yield field(name).is_not_null() & ~known, f"{name}_relationship must be allow or deny"
    for name in ("content_loc", "player_loc"):
        yield field(name) == _PAGE, f"video:{name} is the page's own URL"
    if "uploader_info" in field.present:
        elsewhere = ~extensions.shares_domain(field("uploader_info"), _PAGE)
        yield elsewhere, "uploader_info is not on the page's domain"
    if "tags" in field.present:
        too_many = pl.col("tags").list.len() > limits.MAX_VIDEO_TAGS
        yield too_many, f"a video takes {limits.MAX_VIDEO_TAGS} tags at most"


def _block(prefix: str, field: _Fields) -> pl.Expr:
    def element(name: str) -> pl.Expr | None:
        if name in ("price", "tvshow"):
            return field("other_xml" if name == "price" else "tvshow_xml")
        if name == "tag" and "tags" in field.present:
            tags = _element("video:tag", pl.element().str.strip_chars())
            return pl.col("tags").list.eval(tags).list.join("")
        attributes = [
            _attribute(attribute, field(column))
            for column, (owner, attribute) in schema.VIDEO_ATTRIBUTES.items()
            if owner == name and column in field.present
        ]
        in_use = name in field.present
        return _element(f"{prefix}:{name}", field(name), *attributes) if in_use else None

    if prefix == "news":
        publication = map(element, vocabulary.PUBLICATION_FIELDS)
        parts = [pl.lit("<news:publication>"), *publication, pl.lit("</news:publication>")]
        parts += [*map(element, vocabulary.NEWS_FIELDS), field("other_xml")]
    elif prefix == "image":
        parts = [*map(element, vocabulary.IMAGE_FIELDS), field("other_xml")]
    else:
        parts = list(map(element, vocabulary.VIDEO_FIELDS))
    inside = (part for part in parts if part is not None)
    return _together(pl.lit(f"<{prefix}:{prefix}>"), *inside, pl.lit(f"</{prefix}:{prefix}>"))


def _together(*parts: pl.Expr) -> pl.Expr:
    return pl.concat_str(parts, ignore_nulls=True)


def _element(name: str, value: pl.Expr, *attributes: pl.Expr) -> pl.Expr:
    start = _together(pl.lit(f"<{name}"), *attributes, pl.lit(">"))
    return pl.concat_str(start, xml.escaped(value), pl.lit(f"</{name}>"))


def _attribute(name: str, value: pl.Expr) -> pl.Expr:
    return pl.concat_str(pl.lit(f' {name}="'), xml.escaped(value), pl.lit('"'))


def _others(other: pl.Series, prefix: str) -> list[pl.Series]:
    """The XML of the elements without a field. Google's schema gives `tvshow` its own place."""
    text = other.to_frame("other").select(pl.struct("other").struct.json_encode()).to_series()
    return [
        map_distinct(text, partial(_other_xml, prefix=prefix, shows=shows)).alias(name)
        for name, shows in (("other_xml", False), ("tvshow_xml", True))
    ]


def _other_xml(text: str, prefix: str, shows: bool) -> str | None:
    """Empty if any of it is unusable."""
    own = (*schema.SINGLES[prefix], prefix, "tag", "publication")
    parts: list[str] = []
    opened: list[str] = []
    for other in filter(None, json.loads(text)["other"] or ()):
        steps = (other["path"] or "").split("/")
        if not all(s.isidentifier() and s.islower() and s not in own for s in steps):
            return ""
        *parents, name = (f"{prefix}:{step}" for step in steps)
        attributes = " ".join(["", *(other["attributes"] or "").split()])
        value = (other["value"] or "").translate(xml.ESCAPES)
        element = f"<{name}{attributes}>{value}</{name}>"
        if ">" in attributes or not _is_well_formed(element, prefix):
            return ""
        if (steps[0] == "tvshow" and prefix == "video") == shows:
            if parents != opened:
                parts += [*(f"</{p}>" for p in reversed(opened)), *(f"<{p}>" for p in parents)]
                opened = parents
            parts.append(element)
    return "".join([*parts, *(f"</{p}>" for p in reversed(opened))]) or None


def _is_well_formed(element: str, prefix: str) -> bool:
    verdict = judge(f'<root xmlns:{prefix}="urn:x">{element}</root>'.encode())
    return verdict == WELL_FORMED and "xmlns" not in element.partition(">")[0]
