"""Images, videos, news and alternates: the blocks that extensions add to an entry."""

import polars as pl

from sitemapkit.caching import cached_property
from sitemapkit.protocol import schema
from sitemapkit.read import markup
from sitemapkit.read.batch import Batch
from sitemapkit.read.namespaces import DECLARATION
from sitemapkit.tables.rows import spread

_NAME, _LEVEL, _BLOCK = pl.col("name"), pl.col("level"), pl.col("block")


class Blocks:
    """The blocks of one extension in a batch. `prefix` is `image`, `video` or `news`."""

    def __init__(self, batch: Batch, prefix: str) -> None:
        self.prefix = prefix
        self._named: dict[str, pl.DataFrame] = {}
        is_head = ((f"{prefix}:{prefix}" == _NAME) & (_LEVEL == 1)).fill_null(False)
        inside = pl.when(_LEVEL <= 1).then(is_head).forward_fill() & (_LEVEL > 1)
        table = batch.elements.with_columns(block=is_head.cum_sum() - 1, inside=inside)
        self.heads = table.select("slot", "token", "block").filter(
            table.select(is_head).to_series()
        )
        """`slot`, `token` and `block`, which is the row's own number."""
        members = table.filter("inside")
        self.members = members.with_columns(value=markup.values(members["text"]))
        """The elements inside the blocks, with their `block` and `value`."""

    def named(self, field: str) -> pl.DataFrame:
        if field not in self._named:
            name, members = f"{self.prefix}:{field}", self.members
            found = (
                members.filter(members["name"] == name) if name in self.names else members.clear()
            )
            self._named[field] = found
        return self._named[field]

    @cached_property
    def names(self) -> set[str]:
        return set(self.members["name"].unique().drop_nulls())

    def structs(self) -> pl.Series:
        """One struct of `protocol.schema` for each block."""
        count, prefix = len(self.heads), self.prefix
        members = self.members.filter(~pl.col("value").str.contains(markup.LOST))
        singles = [field for field in schema.SINGLES[prefix] if f"{prefix}:{field}" in self.names]
        columns = {"block": self.heads["block"]}
        taken = [members["token"].filter(members["name"] == "news:publication")]
        for field in singles:
            rows = members.filter(f"{prefix}:{field}" == _NAME).filter(_BLOCK.is_first_distinct())
            taken.append(rows["token"])
            columns[field] = spread(rows["value"], rows["block"], count)
            for column, (owner, attribute) in schema.VIDEO_ATTRIBUTES.items():
                if (prefix, field) == ("video", owner):
                    found = markup.attribute(markup.attributes(rows["tag"]), attribute)
                    columns[column] = spread(found, rows["block"], count)
        if "video:tag" in self.names:
            tags = members.filter(_NAME == "video:tag")
            taken.append(tags["token"])
            columns["tags"] = grouped(tags["value"], tags["block"], count)
        if sum(map(len, taken)) < len(members):
            others = self._with_paths(members).filter(
                ~pl.col("token").is_in(pl.concat(taken).implode())
            )
            written = markup.attributes(others["tag"]).str.replace_all(DECLARATION, "")
            structs = others.select(
                pl.struct("path", "value", attributes=written.str.strip_chars().replace("", None))
            )
            columns["other"] = grouped(structs.to_series(), others["block"], count)
        fields = {"image": schema.IMAGE, "video": schema.VIDEO, "news": schema.NEWS}[prefix].fields
        return (
            pl.DataFrame(columns)
            .select(
                pl.struct(
                    pl.col(f.name) if f.name in columns else pl.lit(None, f.dtype).alias(f.name)
                    for f in fields
                )
            )
            .to_series()
        )

    def _with_paths(self, members: pl.DataFrame) -> pl.DataFrame:
        """The leaves of this extension's namespace, each with its path inside its block."""
        label = pl.col("label")
        members = members.with_columns(label=markup.tag_names(members["label"]))
        local = label.str.strip_prefix(f"{self.prefix}:")
        steps = [
            pl.when(level <= _LEVEL).then(pl.when(level == _LEVEL).then(local).forward_fill())
            for level in members["level"].unique().sort().head(8)
        ]
        return members.with_columns(
            path=pl.concat_str(steps, separator="/", ignore_nulls=True)
        ).filter("leaf", label.str.starts_with(f"{self.prefix}:"))


def alternates(batch: Batch) -> pl.DataFrame:
    """`slot`, `token`, `rel`, `hreflang`, `href` and `media` of each `xhtml:link`."""
    links = batch.elements.select("slot", "token", "tag").filter(
        batch.elements.select((_NAME == "xhtml:link") & (_LEVEL == 1)).to_series()
    )
    written = markup.attributes(links["tag"])
    names = ("rel", "hreflang", "href", "media")
    return links.with_columns(markup.attribute(written, name) for name in names)


def extension_columns(batch: Batch, slots: pl.Series) -> list[pl.Series]:
    """The columns of `schema.EXTENSIONS`, for these entries."""
    found: dict[str, pl.Series] = {}
    for column, prefix in (("images", "image"), ("videos", "video"), ("news", "news")):
        if f"{prefix}:{prefix}" in batch.names:
            blocks = Blocks(batch, prefix)
            if len(blocks.heads):
                found[column] = grouped(blocks.structs(), blocks.heads["slot"], len(batch.slots))
    if "xhtml:link" in batch.names:
        links = alternates(batch).filter(
            pl.col("rel").fill_null("alternate").str.to_lowercase() == "alternate"
        )
        structs = links.select(pl.struct("hreflang", "href", "media")).to_series()
        found["alternates"] = grouped(structs, links["slot"], len(batch.slots))
    return [
        found[name].gather(slots).alias(name)
        if name in found
        else pl.Series(name, dtype=dtype).clear(len(slots))
        for name, dtype in schema.EXTENSIONS.items()
    ]


def grouped(values: pl.Series, owners: pl.Series, owner_count: int) -> pl.Series:
    """For each owner, the list of its values, or null. `owners` is in ascending order."""
    frame = pl.DataFrame({"owner": owners.set_sorted(), "value": values})
    lists = frame.group_by("owner", maintain_order=True).agg("value")
    return spread(lists["value"], lists["owner"], owner_count)
