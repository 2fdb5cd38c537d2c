"""`sitemapkit extension`."""

from pathlib import Path

import click

from sitemapkit.cli.terminal import say
from sitemapkit.web.extension_files import copy_extension
from sitemapkit.web.server import DEFAULT_PORT
from sitemapkit.wording import printable


@click.command("extension")
@click.argument("folder", type=click.Path(path_type=Path), default="sitemapkit-extension")
@click.option(
    "--port",
    type=click.IntRange(1, 65_535),
    default=DEFAULT_PORT,
    metavar="N",
    show_default=True,
    help="The port of `sitemapkit serve`.",
)
def command(folder: Path, port: int) -> int:
    """Copy the Chrome extension into FOLDER, ready to load.

    FOLDER is sitemapkit-extension unless you name another.
    """
    copy_extension(folder, port)
    start = "sitemapkit serve" + (f" --port {port}" if port != DEFAULT_PORT else "")
    say(
        "The extension is ready. To install it:\n"
        "  1. Open chrome://extensions and turn on Developer mode.\n"
        f"  2. Choose Load unpacked, and pick {printable(str(folder.resolve()))}\n"
        f"  3. Run `{start}`, and click the extension's button on any site."
    )
    return 0
