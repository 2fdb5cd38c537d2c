"""`sitemapkit tree`."""

from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, destination, say, show
from sitemapkit.files import refuse_to_replace
from sitemapkit.report.formats import TREE_FORMATS, choose_format
from sitemapkit.wording import counted


@click.command("tree")
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@shared.format_option(TREE_FORMATS)
@shared.output
@click.option("--all", "everything", is_flag=True, help="List every child of a large index.")
@shared.children
@shared.no_follow
@shared.base_url
@shared.quiet
@shared.http_options
def command(
    targets: tuple[str, ...],
    format_name: str | None,
    output: str | None,
    everything: bool,
    quiet: bool,
    **options: Any,
) -> int:
    """Show the files as a tree, with status, entries, size and lastmod.

    \b
    sitemapkit tree https://example.com/sitemap.xml
    """
    from sitemapkit.report.tables import write_table
    from sitemapkit.report.tree_text import tree_lines
    from sitemapkit.walk.sitemap import local_files

    format_name = choose_format(TREE_FORMATS, format_name, output)
    with destination(output) as stream:
        with ProgressLine(not quiet) as line:
            result = sitemapkit.tree(*targets, progress=line, **shared.given(options))
        refuse_to_replace(output, local_files(result.sitemaps))
        if format_name == "text":
            show("\n".join(tree_lines(result.sitemaps, condensed=not everything)), stream)
        elif format_name == "json":
            show(result.to_json(), stream)
        else:
            table = result.to_polars()
            write_table([table], table.schema, format_name, stream)
    if missing := sum(not sitemap.complete for sitemap in result.sitemaps):
        say(f"INCOMPLETE: {counted(missing, 'file')} not read in full")
    return 0 if result.complete else 1
