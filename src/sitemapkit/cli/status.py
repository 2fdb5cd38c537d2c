"""`sitemapkit status`."""

from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.submit import console_options
from sitemapkit.cli.terminal import ProgressLine, destination, say, show
from sitemapkit.report.formats import choose_format

_FORMATS = ("text", "json")


@click.command("status")
@console_options
@shared.format_option(_FORMATS)
@shared.output
@click.option("--all", "everything", is_flag=True, help="List every child of a large index.")
@click.option(
    "--no-compare",
    "compare",
    flag_value=False,
    default=None,
    help="Do not read the sitemaps to count their URLs.",
)
@shared.quiet
@shared.http_options
def command(
    format_name: str | None, output: str | None, everything: bool, quiet: bool, **options: Any
) -> int:
    """Show what Search Console says of the submitted sitemaps, beside our own counts.

    Exits with 1 if one of them could not be read for our count.

    \b
    sitemapkit status --property sc-domain:example.com
    """
    from sitemapkit.report.status_text import status_lines

    format_name = choose_format(_FORMATS, format_name, output)
    with destination(None if options["dry_run"] else output) as stream:
        with ProgressLine(not quiet) as line:
            result = sitemapkit.status(progress=line, **shared.given(options))
        if options["dry_run"]:
            show(f"Would send: {result.request}\nand the same for each index's children", stream)
        elif format_name == "json":
            show(result.to_json(), stream)
        else:
            show("\n".join(status_lines(result, everything)), stream)
    if not result.complete:
        say("INCOMPLETE: our counts lack the files that could not be read")
    return 0 if result.complete else 1
