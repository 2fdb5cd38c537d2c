"""`sitemapkit submit`, and the options that `status` shares with it."""

import sys
from typing import Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, say, show
from sitemapkit.report.formats import render_check
from sitemapkit.wording import printable

console_options = shared.together(
    click.option(
        "--property",
        required=True,
        metavar="NAME",
        help="As Search Console names it: https://www.example.com/ or sc-domain:example.com.",
    ),
    click.option(
        "--credentials",
        metavar="FILE",
        help="A service account's JSON key. [SITEMAPKIT_GOOGLE_TOKEN, or Google's default ones]",
    ),
    click.option("--endpoint", metavar="ORIGIN", help="Replaces the origin of Google's API."),
    click.option("--dry-run", is_flag=True, help="Show the request, and send nothing to Google."),
)


@click.command("submit")
@click.argument("url")
@console_options
@click.option("--force", is_flag=True, help="Submit in spite of errors or a redirect.")
@click.option("--delete", is_flag=True, help="Remove the submission instead.")
@shared.ignore
@shared.quiet
@shared.http_options
def command(url: str, quiet: bool, **options: Any) -> int:
    """Check a sitemap index and submit it to Google Search Console.

    Only the index is submitted: Google finds the children in it. Exits with 1, having sent
    nothing, if the check fails or the address redirects.

    \b
    sitemapkit submit https://example.com/sitemap.xml --property sc-domain:example.com
    """
    with ProgressLine(not quiet) as line:
        result = sitemapkit.submit(url, progress=line, **shared.given(options, for_check=True))
    if result.report and not result.report.ok:
        say(render_check(result.report, "text"))
    elif result.report and not quiet:
        say(result.report.summary)
    if not result.ok:
        say(f"{printable(str(result))}\n--force submits it all the same.")
        return 1
    for objection in result.objections:
        say(f"Overridden by --force: {printable(objection)}")
    show(printable(str(result)), sys.stdout.buffer)
    return 0
