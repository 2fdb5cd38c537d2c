"""A diff as text: what was not read, the totals by child and section, and some of the pages."""

from collections.abc import Iterator

import polars as pl
from click import style

from sitemapkit.compare.changes import FIELDS, KINDS
from sitemapkit.compare.comparison import Comparison
from sitemapkit.wording import printable, shortened

_MARKS = {
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "changed": ("~", "yellow"),
    "unknown": ("?", "cyan"),
}
_MOST_LINES = 20


def diff_lines(diff: Comparison, everything: bool) -> Iterator[str]:
    most = None if everything else _MOST_LINES
    sections = [_pages(diff, kind, most) for kind in KINDS if diff.counts[kind]]
    if sections:
        sections += [_totals(diff.by_child(), most), _totals(diff.by_section(), most)]
    if stale := diff.stale:
        heading = "Changed, but the index lastmod did not, so crawlers may not look:"
        lines = [f"{file.url}  {file.lastmod}" for file in stale]
        sections.append(_listing(style(heading, fg="yellow", bold=True), lines, most))
    sections.append(lost_lines(diff, most))
    for section in sections:
        is_empty = True
        for line in section:
            is_empty = False
            yield line
        if not is_empty:
            yield ""
    yield style(diff.summary, fg=None if diff.ok else "red", bold=True)


def lost_lines(diff: Comparison, most: int | None = _MOST_LINES) -> Iterator[str]:
    for name, side in (("OLD", diff.old), ("NEW", diff.new)):
        if lines := [f"{file.url}  {file.status}: {file.cause}" for file in side.lost]:
            yield from _listing(style(f"Not read in {name}:", fg="red", bold=True), lines, most)


def _listing(heading: str, lines: list[str], most: int | None) -> Iterator[str]:
    yield heading
    yield from (f"  {printable(shortened(line, 400))}" for line in lines[:most])
    yield from _more(len(lines), most)


def _more(count: int, most: int | None) -> Iterator[str]:
    if most is not None and count > most:
        yield style(f"  … {count - most:,} more (--all lists them)", dim=True)


def _pages(diff: Comparison, kind: str, most: int | None) -> Iterator[str]:
    mark, colour = _MARKS[kind]
    yield style(f"{kind.title()}: {diff.counts[kind]:,}", bold=True)
    details = [
        pl.when(pl.col("fields").str.contains(name)).then(
            pl.format(
                f"{name} {{}} → {{}}",
                pl.col(f"old_{name}").fill_null("none"),
                pl.col(f"new_{name}").fill_null("none"),
            )
        )
        for name in FIELDS
    ]
    extensions = pl.col("fields").str.replace_all(f"(?:{'|'.join(FIELDS)}) ?", "").replace("", None)
    changes = pl.concat_str(*details, extensions, separator=", ", ignore_nulls=True)
    rows = diff.scan().filter(change=kind).slice(0, most)
    prefix = style(mark, fg=colour)
    for batch in rows.select("loc", note=pl.coalesce("reason", changes)).collect_batches():
        for loc, note in batch.iter_rows():
            remark = style(f"  {printable(shortened(note, 300))}", dim=True) if note else ""
            yield f"  {prefix} {printable(loc)}{remark}"
    yield from _more(diff.counts[kind], most)


def _totals(table: pl.DataFrame, most: int | None) -> Iterator[str]:
    yield style(
        "".join(f"{k.upper():>10}" for k in KINDS) + f"  {table.columns[0].upper()}", dim=True
    )
    for name, *counts in table[:most].iter_rows():
        yield "".join(f"{count:>10,}" for count in counts) + f"  {printable(shortened(name))}"
    yield from _more(len(table), most)
