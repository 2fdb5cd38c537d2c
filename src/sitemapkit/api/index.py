"""`index`: one flat index over sitemaps that exist already."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sitemapkit.builder import names, xml
from sitemapkit.builder.flatten import Dropped, Flattening, own_indexes
from sitemapkit.builder.run import too_many_indexes
from sitemapkit.errors import UsageError
from sitemapkit.files import atomic_write
from sitemapkit.options import Options
from sitemapkit.walk import targets as target_kinds
from sitemapkit.walk.sitemap import ProgressCallback
from sitemapkit.walk.targets import Target


@dataclass
class Index:
    children: dict[str, str | None] = field(repr=False)
    """The URL of each sitemap, with its lastmod if an index gave it one."""
    dropped: list[Dropped]
    paths: list[Path]
    """What was written: one file, unless the children outgrow it."""
    warnings: list[str]

    def to_xml(self) -> str:
        first, *further = xml.indexes(self.children, "index")
        if further:
            raise UsageError("These sitemaps need more than one index: give -o FILE")
        return first.decode()


def index(
    *targets: Target | Iterable[Target],
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Index:
    """List every sitemap in the targets once, without the nested indexes and the dead ones.

    A child that fails for any reason but 404 or 410 raises, since it may be back tomorrow.
    """
    given, settings = target_kinds.flatten(targets), Options.of(options)
    if not given:
        raise UsageError("Give at least one target: a folder, a file, a URL or a domain")
    path = None if output is None else Path(output)
    found = Flattening(settings, progress, path)
    for target in given:
        found.add(target)
    if not found.children:
        raise UsageError("No sitemap was found that an index could list. Nothing was written")
    warnings = found.scope_warnings()
    children = found.dated()
    paths = _write(list(xml.indexes(children, "index", found.digests)), path, force) if path else []
    return Index(children, found.dropped, paths, warnings + too_many_indexes(len(paths)))


def _write(contents: list[bytes], first: Path, force: bool) -> list[Path]:
    if first.suffix == ".gz":
        raise UsageError(f"An index is written as plain XML: choose another name than {first}")

    ours = own_indexes(first)
    files = {
        first.parent / names.index(number, first.name): content
        for number, content in enumerate(contents, 1)
    }
    for path in files:
        # A run that was killed may have written a further index and not the first.
        if path.is_file() and not (force or own_indexes(path)):
            raise UsageError(f"{path} was not written by sitemapkit index. --force replaces it")
    for path, content in reversed(files.items()):
        if ours.get(path) != content:
            with atomic_write(path) as stream:
                stream.write(content)
    for path in ours.keys() - files.keys():
        path.unlink()
    return list(files)
