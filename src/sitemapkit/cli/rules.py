"""`sitemapkit rules`."""

import json
import shutil
import sys

import click

import sitemapkit
from sitemapkit.cli import shared_options as shared
from sitemapkit.cli.terminal import show
from sitemapkit.report.formats import choose_format

_FORMATS = ("text", "json")


@click.command("rules")
@click.argument("ids", metavar="[RULE]...", nargs=-1)
@shared.format_option(_FORMATS)
def command(ids: tuple[str, ...], format_name: str | None) -> None:
    """List the rules, or explain one.

    \b
    sitemapkit rules nested-index
    """
    from sitemapkit.report import rule_text

    rules = sitemapkit.rules(*ids)
    if choose_format(_FORMATS, format_name) == "json":
        text = json.dumps([rule.to_dict() for rule in rules], indent=1)
    elif ids:
        text = "\n\n".join(map(rule_text.explanation, rules))
    else:
        text = rule_text.listing(shutil.get_terminal_size((200, 0)).columns)
    show(text, sys.stdout.buffer)
