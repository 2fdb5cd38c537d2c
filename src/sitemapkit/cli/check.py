"""`sitemapkit check`."""

from contextlib import suppress
from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli import sites
from sitemapkit.cli.terminal import ProgressLine, destination, say, show
from sitemapkit.files import refuse_to_replace
from sitemapkit.report.formats import CHECK_FORMATS, choose_format, render_check


@click.command("check")
@click.argument("targets", metavar="TARGET...", nargs=-1)
@shared.format_option(CHECK_FORMATS)
@shared.output
@click.option("--fail-on", metavar="error|warning", help="The mildest finding that fails. [error]")
@shared.ignore
@click.option("--pages", metavar="N|all", help="Request listed pages too: a sample, or all.")
@click.option("--all", "all_findings", is_flag=True, help="List every finding and every child.")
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
    """Check an index and every sitemap that it lists.

    TARGET is the URL of a sitemap, an index or a robots.txt; a site or a bare domain; a
    folder; a file; or - for standard input. Exits with 1 if there are errors, or if a listed
    file was not read.

    \b
    sitemapkit check example.com
    sitemapkit check public/ --pages all --format github
    """
    from sitemapkit.walk.sitemap import local_files

    targets, folder = sites.resolve(targets, output, format_name, options)
    settings = shared.given(options, for_check=True)
    if folder:
        return sites.run(sitemapkit.check_many, targets, folder, quiet, settings)
    format_name = choose_format(CHECK_FORMATS, format_name, output)
    # The verdict stands even if whoever reads the report, such as `head`, stops early.
    with suppress(BrokenPipeError), destination(output) as stream:
        with ProgressLine(not quiet) as line:
            report = sitemapkit.check(*targets, progress=line, page_progress=line.pages, **settings)
        refuse_to_replace(output, local_files(report.sitemaps))
        show(render_check(report, format_name), stream)
    if output not in (None, "-") and not (quiet and report.ok):
        say(report.summary)
    return 0 if report.ok else 1
