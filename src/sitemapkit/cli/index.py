"""`sitemapkit index`."""

import sys
from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, say
from sitemapkit.wording import counted, printable, shortened


@click.command("index")
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="Write to this file. [standard output]")
@shared.base_url
@click.option("--force", is_flag=True, help="Replace a file that sitemapkit index did not write.")
@shared.quiet
@shared.http_options
def command(targets: tuple[str, ...], output: str | None, quiet: bool, **options: Any) -> int:
    """Write one flat index over sitemaps that exist already.

    TARGET is a folder, whose sitemaps are all listed; or an index, a sitemap or a site, as a
    file or a URL. Nested indexes are flattened. Duplicates and children that answer 404 or 410
    are dropped; any other failure stops the command.

    \b
    sitemapkit index public --base-url https://example.com/ -o public/sitemap.xml
    sitemapkit index https://example.com/sitemap_index.xml -o sitemap.xml
    """
    from sitemapkit.report.build_text import warning

    path = None if output == "-" else output
    with ProgressLine(not quiet) as line:
        result = sitemapkit.index(*targets, output=path, progress=line, **shared.given(options))
    if path is None:
        sys.stdout.buffer.write(result.to_xml().encode())
    for url, reason in result.dropped:
        say(printable(f"dropped {shortened(url)}: {reason}"))
    for text in result.warnings:
        say(warning(text))
    if not quiet:
        place = f" in {printable(path)}" if path else ""
        dropped = f"; {len(result.dropped):,} dropped" if result.dropped else ""
        say(f"{counted(len(result.children), 'sitemap')} listed{place}{dropped}")
    return 0
