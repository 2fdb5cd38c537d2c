"""The program: its commands, and how each way of ending becomes an exit code."""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from sitemapkit.errors import SitemapkitError
from sitemapkit.version import __version__
from sitemapkit.wording import printable

# Each is the attribute `command` of the module of its name. Modules import the API on use.
COMMANDS = (
    "check",
    "urls",
    "tree",
    "rules",
    "build",
    "index",
    "diff",
    "submit",
    "status",
    "indexnow",
    "serve",
    "extension",
)

COULD_NOT_RUN = 2
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"sitemapkit.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> int:
        try:
            return int(super().invoke(ctx) or 0)
        except BrokenPipeError:
            # Whoever was reading, such as `head`, has all that it wants.
            return 0


@click.group(
    "sitemapkit",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="sitemapkit %(version)s")
def app() -> None:
    """Check, extract, build, compare and submit sitemap indexes.

    Exit codes: 0 fine; 1 errors were found or the result is incomplete; 2 could not run.
    """


def run(arguments: list[str] | None = None) -> int:
    try:
        return int(app.main(arguments, "sitemapkit", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except (SitemapkitError, OSError) as error:
        lines = map(printable, str(error).split("\n"))
        click.echo("Error: " + "\n".join(lines), err=True)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    return COULD_NOT_RUN


def run_and_exit() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Every file is closed by now, and a thread may still be stuck in a name look-up.
    os._exit(code)
