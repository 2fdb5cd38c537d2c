"""The pages of existing sitemaps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from sitemapkit.builder.sources.table import FILE, ROW, Remarks, Table
from sitemapkit.errors import UsageError
from sitemapkit.extract.rows import page_rows
from sitemapkit.options import Options
from sitemapkit.read.batch import Batch
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.walk.targets import Target
from sitemapkit.walk.walker import Walk
from sitemapkit.wording import counted, printable, shortened

_MOST_SHOWN = 10


def read_tree(target: Target, options: Options, remarks: Remarks) -> Iterator[Table]:
    def rows(batch: Batch) -> pl.DataFrame:
        pages = page_rows(batch, walk.files).rename({"sitemap": FILE})
        return pages.with_columns(batch.pages["entry"].alias(ROW))

    with Walk([target], replace(options, follow=True)) as walk:
        for frames in walk.read_groups(rows):
            yield Table(walk.starts[0].site.name, pl.concat(frames), "entry", repairs=True)
    refuse_incomplete([sitemap for sitemap in walk.files if not sitemap.complete])
    if unusable := sum(sitemap.unusable for sitemap in walk.files):
        remarks.left_out["entry without a URL"] += unusable


def refuse_incomplete(unread: Sequence[Sitemap]) -> None:
    if unread:
        lines = [printable(f"  {shortened(s.url)}: {s.cause}") for s in unread[:_MOST_SHOWN]]
        lead = f"{counted(len(unread), 'sitemap')} could not be read in full; nothing was written"
        raise UsageError("\n".join([lead, *lines]))
