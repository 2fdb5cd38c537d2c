"""Text sitemaps, rewritten as entries so that there is one reader."""

import re
from collections.abc import Iterator

import polars as pl

from sitemapkit.protocol.defects import Defect
from sitemapkit.read.document import PIECE_BYTES, Document, Piece
from sitemapkit.read.markup import escaped
from sitemapkit.read.prolog import plain_root

# Any other line is a heading or a remark, not even a relative URL.
URL_LINE = r"^(?:(?i:https?)://|/|www\.)"
_URL_LINE = re.compile(rb"^[ \t]*(?:(?i:https?)://|/[^\s/*]|www\.)", re.MULTILINE)


def looks_like_list(head: bytes) -> bool:
    return _URL_LINE.search(head) is not None


def text_pieces(document: Document) -> Iterator[Piece]:
    data, root = document.data, plain_root("urlset")
    limit = len(data)
    if document.cut:
        # The last line may be half a URL.
        limit = data.rfind(b"\n") + 1
        document.report_cut(Defect("", "", lines=(data.count(b"\n") + 1,)))
    line = pl.col("line").str.strip_chars(" \t\ufeff\x1a")
    entry = (
        pl.when(line == "")
        .then(line)
        .otherwise(pl.concat_str(pl.lit("<url><loc>"), escaped(line), pl.lit("</loc></url>")))
    )
    position = 0
    while position < limit:
        end = data.find(b"\n", position + PIECE_BYTES, limit) + 1 or limit
        lines = pl.Series("line", [data[position:end]]).cast(pl.String).str.split("\n").explode()
        body = lines.to_frame().select(entry.str.join("\n").cast(pl.Binary)).item()
        yield Piece(document, root, position, body)
        position = end
