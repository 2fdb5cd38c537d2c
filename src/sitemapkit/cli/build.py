"""`sitemapkit build`."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import ProgressLine, say
from sitemapkit.report.formats import choose_format
from sitemapkit.wording import counted

if TYPE_CHECKING:
    from sitemapkit.builder.outcome import BuildProgress

_FORMATS = ("text", "json")


@click.command("build")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder to write to.")
@click.option(
    "--base-url",
    metavar="URL",
    help="The public address of the output folder. [the root of the URLs' site]",
)
@click.option(
    "--site-url",
    metavar="URL",
    help="What paths are joined to, if that is not the root of --base-url's site.",
)
@click.option(
    "--split-by",
    multiple=True,
    metavar="KEY,...",
    help="Columns, or section, lang, year and month. Repeatable.",
)
@click.option("--gzip", is_flag=True, help="Compress the children.")
@click.option("--max-urls", type=int, metavar="N", help="The most URLs in one child. [50,000]")
@click.option(
    "--previous",
    metavar="TARGET",
    help="The published index, whose dates unchanged children keep. [the output folder]",
)
@click.option("--robots", metavar="FILE", help="Add or update our Sitemap: line in this file.")
@click.option("--skip-invalid", is_flag=True, help="Leave out invalid rows instead of stopping.")
@click.option("--dry-run", is_flag=True, help="List what would change, and write nothing.")
@click.option("--force", is_flag=True, help="Replace files that sitemapkit build did not write.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=HEADER",
    callback=shared.pairs("=", "FIELD=HEADER"),
    help="The column that holds a field, such as lastmod=Edited. Repeatable.",
)
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="Whether 03/04/26 has the day, the month or the year first. [as the column shows]",
)
@click.option(
    "--timezone",
    metavar="ZONE",
    help="For times without a zone, such as Europe/Berlin. [write their date alone]",
)
@click.option("--encoding", metavar="NAME", help="Of text sources, such as cp1250. [detected]")
@click.option("--query", metavar="SQL", help="The query for a database source.")
@click.option("--git-dates", is_flag=True, help="Date a folder's pages by their last commits.")
@click.option("--clean-urls", is_flag=True, help="List a folder's about.html as /about.")
@shared.format_option(_FORMATS)
@shared.quiet
@shared.http_options
def command(sources: tuple[str, ...], format_name: str | None, quiet: bool, **options: Any) -> int:
    """Write split sitemaps and their index, sitemap.xml.

    SOURCE is a list of URLs; a CSV, TSV, xlsx, JSON, JSON Lines or Parquet table; - for standard
    input; a database URL, with --query; a folder of HTML; or an existing sitemap, as a file or a
    URL. Only the children that changed are rewritten and get a new lastmod.

    \b
    sitemapkit build pages.csv -o public --split-by type --robots public/robots.txt
    sitemapkit build public -o public --base-url https://example.com/ --previous example.com
    """
    from sitemapkit.report import build_text

    format_name = choose_format(_FORMATS, format_name)
    with ProgressLine(not quiet) as line:

        def progress(now: "BuildProgress") -> None:
            rows = counted(now.rows, "row")
            line.draw(
                f"Reading: {rows}" if now.step == "reading" else f"Writing: {now.urls:,} of {rows}"
            )

        result = sitemapkit.build(*sources, progress=progress, **shared.given(options))
    if format_name == "json":
        sys.stdout.write(json.dumps(result.to_dict(), indent=1) + "\n")
    if not quiet and format_name == "text":
        say(build_text.summary(result))
    elif problems := "\n".join(build_text.problems(result)):
        say(problems)
    return 0
