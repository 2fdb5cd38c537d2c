"""`sitemapkit serve`."""

import signal

import click

from sitemapkit.cli.terminal import say
from sitemapkit.web.server import DEFAULT_PORT, serve


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=DEFAULT_PORT,
    metavar="N",
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. Beyond loopback, a token is needed. [127.0.0.1]",
)
@click.option(
    "--token",
    envvar="SITEMAPKIT_TOKEN",
    metavar="TEXT",
    help="Require this token, and refuse private targets. Or set SITEMAPKIT_TOKEN.",
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
def command(port: int, host: str, token: str | None, no_open: bool) -> int:
    """Start the web app: paste, drop or name a sitemap, and look through it.

    \b
    sitemapkit serve
    sitemapkit serve --host 0.0.0.0 --no-open
    """
    # Ending by either signal removes the temporary files.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    with serve(host=host, port=port, token=token, open_browser=not no_open, block=False) as server:
        # A token that the user chose stays out of logs.
        say(f"sitemapkit is running at {server.origin + '/' if token else server.url}")
        if token:
            say("The first time, add ?token= and your token to that address.")
        say("Press Ctrl+C to stop.")
        server.wait()
    return 0
