"""The closing summaries of `build` and `index`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from click import style

from sitemapkit.builder.faults import described
from sitemapkit.wording import byte_size, counted, printable, shortened

if TYPE_CHECKING:
    from sitemapkit.builder.outcome import Build
    from sitemapkit.builder.publish import File

_COLOURS = {"added": "green", "changed": "yellow", "kept": None, "removed": "red"}
_MOST_OF_A_STATUS = 50


def summary(build: "Build") -> str:
    return "\n".join([*_files(build), _totals(build), *_notes(build), *problems(build)])


def problems(build: "Build") -> Iterator[str]:
    """The part that `--quiet` keeps."""
    if build.invalid:
        yield style(f"Skipped {counted(build.invalid, 'invalid row')}:", fg="yellow")
        yield from described(build.invalid_rows, build.invalid)
    if build.repaired:
        lead = f"Dropped {counted(build.repaired, 'unusable value')} and kept the pages:"
        yield style(lead, fg="yellow")
        yield from described(build.repairs, build.repaired)
    yield from map(warning, build.warnings)


def warning(text: str) -> str:
    return style("Warning: ", fg="yellow") + printable(text)


def _files(build: "Build") -> Iterator[str]:
    """A dry run lists them all."""
    seen = Counter[str]()
    width = min(max(len(file.name) for file in build.files), 60)
    for file in build.files:
        seen[file.status] += 1
        if build.dry_run or seen[file.status] <= _MOST_OF_A_STATUS:
            status = style(file.status.ljust(8), fg=_COLOURS[file.status])
            yield f"{status} {file.name.ljust(width)}  {_details(file)}".rstrip()
    for status, count in seen.items():
        if count > _MOST_OF_A_STATUS and not build.dry_run:
            yield f"… and {count - _MOST_OF_A_STATUS:,} more {status}; --format json lists them"


def _details(file: "File") -> str:
    if file.status == "removed":
        return ""
    if file.lastmod is None:
        return counted(file.entries, "sitemap")
    return f"{counted(file.entries, 'URL')}, {byte_size(file.bytes)}, lastmod {file.lastmod}"


def _totals(build: "Build") -> str:
    statuses = Counter(file.status for file in build.files)
    files = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    text = f"{counted(build.urls, 'URL')} in {counted(len(build.children), 'sitemap')}"
    if build.duplicates:
        text += f"; {counted(build.duplicates, 'duplicate')} merged"
    compared = ", against the earlier build" * build.has_baseline
    text += f". Files in {printable(str(build.folder))}{compared}: {files}"
    return text + (". Dry run: nothing was written" if build.dry_run else f"\nIndex: {build.url}")


def _notes(build: "Build") -> Iterator[str]:
    if build.robots:
        yield f"robots.txt: {build.robots}"
    if build.left_out:
        reasons = (f"{count:,} {printable(reason)}" for reason, count in build.left_out.items())
        yield f"Left out: {', '.join(reasons)}"
    if build.unused_columns:
        unused = printable(shortened(", ".join(build.unused_columns)))
        yield f"Columns not used: {unused} (see --column and --split-by)"
    if not build.has_baseline:
        yield (
            "No earlier sitemapkit build was found, so every child is dated now. For later builds "
            "to keep the dates of unchanged children, keep this folder, or publish it and give "
            f"--previous {build.url}"
        )
