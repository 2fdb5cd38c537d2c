"""`sitemapkit urls`."""

import sys
from typing import TYPE_CHECKING, Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli import sites
from sitemapkit.cli.file_log import FileLog
from sitemapkit.cli.terminal import ProgressLine, say
from sitemapkit.report.formats import BINARY_FORMATS, TABLE_FORMATS, choose_format
from sitemapkit.wording import counted, printable

if TYPE_CHECKING:
    from sitemapkit.api.urls import Urls


@click.command("urls")
@click.argument("targets", metavar="TARGET...", nargs=-1)
@shared.format_option(TABLE_FORMATS)
@shared.output
@click.option("--keep-duplicates", is_flag=True, help="Keep every repeat of a page.")
@shared.include
@shared.exclude
@click.option("--since", metavar="DATE", help="Leave out pages whose lastmod is earlier.")
@click.option(
    "--drop-undated",
    "undated",
    flag_value=False,
    default=None,
    help="With --since: leave out pages without a readable lastmod too.",
)
@shared.children
@shared.no_follow
@shared.base_url
@sites.options
@shared.quiet
@shared.http_options
def command(
    targets: tuple[str, ...],
    format_name: str | None,
    output: str | None,
    quiet: bool,
    **options: Any,
) -> int:
    """Print every page URL once, in index order.

    TARGET is the URL of a sitemap, an index or a robots.txt; a site or a bare domain; a
    folder; a file; or - for standard input. A PATTERN is a regular expression that is searched
    for, or a wildcard pattern if it starts with *.

    \b
    sitemapkit urls example.com
    sitemapkit urls example.com --include /blog/ --since 2026-01-01 -o blog.csv
    sitemapkit urls --targets sites.txt -o parts/
    """
    targets, folder = sites.resolve(targets, output, format_name, options)
    if folder:
        return sites.run(sitemapkit.urls_many, targets, folder, quiet, shared.given(options))
    path = None if output == "-" else output
    format_name = choose_format(TABLE_FORMATS, format_name, path)
    to_terminal = path is None and sys.stdout.isatty()
    if to_terminal and format_name in BINARY_FORMATS:
        raise click.UsageError(f"{format_name} is not text: give -o FILE")
    with ProgressLine(not quiet and not to_terminal) as line:
        log = FileLog(line, quiet)
        result = sitemapkit.urls(*targets, progress=log, **shared.given(options))
        result.write(path or sys.stdout.buffer, format_name)
        log.finish()
    if not (quiet and result.complete):
        say(_summary(result, path))
    return 0 if result.complete else 1


def _summary(result: "Urls", path: str | None) -> str:
    sitemaps = result.sitemaps
    read = sum(sitemap.was_read for sitemap in sitemaps)
    text = f"{counted(result.count, 'URL')} from {counted(read, 'file')}"
    if result.duplicates:
        text += f"; {counted(result.duplicates, 'repeat')} left out"
    if result.options.children:
        left_out = sum(sitemap.skip == "asked" for sitemap in sitemaps)
        text += f"; --children left out {counted(left_out, 'file')}"
    if missing := sum(not sitemap.complete for sitemap in sitemaps):
        problem = f"INCOMPLETE: {counted(missing, 'file')} not read in full"
        text += ". " + click.style(problem, fg="red", bold=True)
    if path and result.nothing_read:
        text += f". Nothing was written to {printable(path)}"
    return text
