"""`sitemapkit diff`."""

import sys
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, destination, say, show
from sitemapkit.files import refuse_to_replace
from sitemapkit.report.formats import BINARY_FORMATS, DIFF_FORMATS, choose_format


@click.command("diff")
@click.argument("old")
@click.argument("new")
@shared.format_option(DIFF_FORMATS)
@shared.output
@click.option(
    "--max-removed", metavar="N|N%", help="Fail if more pages are gone. N% is a share of OLD."
)
@click.option("--all", "everything", is_flag=True, help="List every page in the text form.")
@shared.include
@shared.exclude
@shared.children
@shared.no_follow
@shared.base_url
@shared.quiet
@shared.http_options
def command(
    old: str,
    new: str,
    format_name: str | None,
    output: str | None,
    everything: bool,
    quiet: bool,
    **options: Any,
) -> int:
    """Show which pages were added, removed and changed.

    OLD and NEW are each a target, or a snapshot saved with `urls -o FILE.parquet`. A page
    that a filter or an unread file may hide is unknown, never added or removed. Exits with 1
    if a side is incomplete or --max-removed is passed; differences alone give 0.

    \b
    sitemapkit diff yesterday.parquet example.com
    sitemapkit diff example.com public/ --max-removed 10%
    """
    from sitemapkit.report.diff_text import diff_lines, lost_lines

    path = None if output == "-" else output
    format_name = choose_format(DIFF_FORMATS, format_name, path)
    if path is None and format_name in BINARY_FORMATS and sys.stdout.isatty():
        raise click.UsageError(f"{format_name} is not text: give -o FILE")
    # The verdict stands even if whoever reads the rows, such as `head`, stops early.
    with ExitStack() as stack, suppress(BrokenPipeError), destination(path) as stream:
        with ProgressLine(not quiet) as line:
            result = sitemapkit.diff(old, new, progress=line, **shared.given(options))
        stack.enter_context(result)
        refuse_to_replace(path, result.paths)
        if format_name == "text":
            lines = diff_lines(result, everything)
            while block := list(islice(lines, 10_000)):
                show("\n".join(block), stream)
        else:
            result.write(stream, format_name)
    if (path or format_name != "text") and not (quiet and result.ok):
        say("\n".join([*lost_lines(result), result.summary]))
    return 0 if result.ok else 1
