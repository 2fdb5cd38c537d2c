"""What one side may have missed of the other's pages."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from sitemapkit.compare.snapshot import File, Manifest
from sitemapkit.tables.text import any_pattern


def matching_files(manifest: Manifest, children: Sequence[str]) -> set[str]:
    urls = pl.Series([file.url for file in manifest.files], dtype=pl.String)
    return set(urls.filter(urls.str.contains(any_pattern(children, "--children"))))


def chosen_files(manifest: Manifest, children: Sequence[str]) -> set[str]:
    """The files that `--children` would read."""
    matching = matching_files(manifest, children)
    chosen = _with_descendants(
        manifest.files, lambda file: file.parent is not None and file.url in matching
    )
    roots = [file for file in manifest.files if file.parent is None and file.skip != "guess"]
    # Several entry points, as from robots.txt, are matched too, unless they may list others.
    all_count = len(roots) == 1 or not manifest.follow
    return chosen | {
        root.url
        for root in roots
        if all_count or root.url in matching or root.kind == "sitemapindex"
    }


class Doubt:
    """Why the side called `name` may lack something that `other` has.

    Pages move between children, so any file that was not read may hold any absent page.
    """

    def __init__(self, name: str, side: Manifest, other: Manifest, children: Sequence[str]) -> None:
        self._name = name
        self._selection = side.selection
        self._gaps = side.lost + _left_out(side, other, children)
        # Under --no-follow the rows of an index are its children, which are no pages.
        self._other_lists_files = side.follow and not other.follow
        self._indexes = [f.url for f in other.files if f.kind == "sitemapindex"]
        self._indexes += [f.url for f in other.files if f.parent is None and f.skip == "asked"]
        missed = {file.url for file in self._gaps}
        # A root may have another name on each side, as a path has.
        lost_root = any(
            file.parent is None and not (file.status == "partial" and file.kind != "sitemapindex")
            for file in self._gaps
        )
        read = {file.url for file in side.files if file.status == "read"}
        unread = _with_descendants(other.files, lambda file: lost_root or file.url in missed)
        self._unread = list(unread - read)
        self._text_files = [file.url for file in side.files if file.kind == "text"]

    def has_loc_alone(self, sitemap: pl.Expr) -> pl.Expr:
        """For a row of this side: whether its file has no place for a date or anything else."""
        return sitemap.is_in(self._text_files)

    def missed_row(self) -> pl.Expr:
        """For a row of the other side: whether this side could not have seen that very listing."""
        missed = pl.col("sitemap").is_in(self._unread)
        by_date = self._selection.by_date
        return missed if by_date is None else missed | ~by_date

    def reason(self, sitemap: pl.Expr) -> pl.Expr:
        """For a page that this side lacks: why it may be there all the same, or null."""
        name, selection = self._name, self._selection
        reasons: list[tuple[pl.Expr, str]] = []
        if selection.by_url is not None:
            reasons.append((~selection.by_url, f"--include or --exclude left it out of {name}"))
        if self._other_lists_files:
            is_file = sitemap.is_in(self._indexes) | pl.col("loc").is_in(self._indexes)
            reasons.append((is_file, "it is a sitemap, listed by --no-follow"))
        if self._gaps:
            reasons.append((sitemap.is_in(self._unread), f"its sitemap was not read in {name}"))
            reasons.append((pl.lit(True), f"it may be in a sitemap that was not read in {name}"))
        if selection.since:
            # Its date on this side is unknown, whatever it is on the other.
            reasons.append((pl.lit(True), f"--since may have left it out of {name}"))
        texts = (pl.when(applies).then(pl.lit(text)) for applies, text in reasons)
        return pl.coalesce(*texts, pl.lit(None, pl.String))


def _left_out(side: Manifest, other: Manifest, children: Sequence[str]) -> list[File]:
    """Files that are left out of both sides alike are no part of the comparison."""
    if (set(side.children), side.follow) == (set(other.children), other.follow):
        return []
    asked = [file for file in side.files if file.skip == "asked"]
    chosen = chosen_files(side, children) if children and asked else None
    return [file for file in asked if chosen is None or file.url in chosen]


def _with_descendants(files: Iterable[File], wanted: Callable[[File], bool]) -> set[str]:
    found: set[str] = set()
    for file in files:
        if wanted(file) or file.parent in found:
            found.add(file.url)
    return found
