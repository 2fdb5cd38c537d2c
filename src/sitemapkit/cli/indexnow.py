"""`sitemapkit indexnow`."""

import sys
from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, say, show
from sitemapkit.wording import printable


@click.command("indexnow")
@click.argument("old")
@click.argument("new")
@click.option(
    "--key",
    required=True,
    metavar="KEY",
    envvar="SITEMAPKIT_INDEXNOW_KEY",
    help="The site's IndexNow key. Or set SITEMAPKIT_INDEXNOW_KEY.",
)
@click.option("--key-location", metavar="URL", help="The key file, if it is not /KEY.txt.")
@click.option("--endpoint", metavar="URL", help="[https://api.indexnow.org/indexnow]")
@click.option("--dry-run", is_flag=True, help="Print the URLs, and send nothing.")
@click.option("--max-removed", metavar="N|N%", help="Announce nothing if more pages are gone.")
@shared.include
@shared.exclude
@shared.children
@shared.base_url
@shared.quiet
@shared.http_options
def command(old: str, new: str, quiet: bool, **options: Any) -> int:
    """Announce added, changed and removed pages to the IndexNow search engines.

    OLD and NEW are as for `diff`. Unknown pages are never announced. Exits with 1 if a side
    is incomplete or a change was left out.

    \b
    sitemapkit indexnow before.parquet example.com --key KEY
    """
    from sitemapkit.report.diff_text import lost_lines

    with ProgressLine(not quiet) as line:
        result = sitemapkit.indexnow(old, new, progress=line, **shared.given(options))
    with result.diff:
        if result.dry_run and not result.diff.too_many_removed:
            for _, urls in result.batches():
                text = "\n".join(map(printable, urls))
                show(text.replace(options["key"].strip(), "[key]"), sys.stdout.buffer)
        if not (quiet and result.ok):
            say("\n".join([*lost_lines(result.diff), result.diff.summary, result.summary]))
    return 0 if result.ok else 1
