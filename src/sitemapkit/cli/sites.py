"""`--targets` and `--cluster`, for `urls` and `check`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, say
from sitemapkit.wording import counted, printable, shortened

if TYPE_CHECKING:
    from sitemapkit.api.sites import SiteResult, Sites

options = shared.together(
    click.option(
        "--targets",
        "targets_file",
        metavar="FILE",
        help="More targets, one a line. With -o FOLDER/, each gets a Parquet file of its own, "
        "and a rerun does only what is missing.",
    ),
    click.option(
        "--sites-at-once", type=int, metavar="N", help="With -o FOLDER/: sites read together. [8]"
    ),
    click.option(
        "--cluster", metavar="ADDRESS", help="With -o FOLDER/: run on this Dask scheduler."
    ),
)


def resolve(
    typed: tuple[str, ...], output: str | None, format_name: str | None, values: dict[str, Any]
) -> tuple[tuple[str, ...], str | None]:
    """All the targets, and the folder of parts if the output is one."""
    file = values.pop("targets_file")
    if not (file or typed):
        raise click.UsageError("Give a TARGET, or --targets FILE")
    needs_folder = values["cluster"] is not None or values["sites_at_once"] is not None
    is_folder = output not in (None, "-") and _is_folder(
        str(output), bool(file or needs_folder), format_name
    )
    if needs_folder and not is_folder:
        raise click.UsageError("--cluster and --sites-at-once need a folder: -o FOLDER/")
    if is_folder and (format_name or "parquet").lower() != "parquet":
        raise click.UsageError("A folder holds Parquet parts: leave out --format, or give -o FILE")
    if file:
        from sitemapkit.api.sites_list import read_targets

        typed = (*typed, *read_targets(file))
    return typed, output if is_folder else None


def _is_folder(output: str, has_many: bool, format_name: str | None) -> bool:
    path = Path(output)
    is_new_name = not (path.suffix or path.exists()) and format_name in (None, "parquet")
    return output.endswith(("/", os.sep)) or (has_many and (path.is_dir() or is_new_name))


def run(
    function: Callable[..., "Sites"],
    targets: tuple[str, ...],
    folder: str,
    quiet: bool,
    settings: dict[str, Any],
) -> int:
    with ProgressLine(not quiet) as line:

        def log(result: "SiteResult", done: int, total: int) -> None:
            if not (result.ok and (quiet or result.reused)):
                line.clear()
                say(_describe(result))
            line.draw(f"Reading: {done:,} of {counted(total, 'site')}")

        sites = function(targets, folder, progress=log, **settings)
    if not (quiet and sites.ok):
        say(sites.summary)
    return 0 if sites.ok else 1


def _describe(result: "SiteResult") -> str:
    parts = [f"{counted(result.urls, 'URL')} from {counted(result.sitemaps, 'file')}"]
    if result.verdict:
        found = (
            f"{counted(result.errors or 0, 'error')}, {counted(result.warnings or 0, 'warning')}"
        )
        parts.append(found if result.verdict == "pass" else click.style(found, fg="red"))
    if not result.complete:
        cause = printable(shortened(result.cause or "", 300))
        parts.append(click.style(f"incomplete: {cause}", fg="red"))
    return f"{printable(shortened(result.target))}: {'; '.join(parts)}"
