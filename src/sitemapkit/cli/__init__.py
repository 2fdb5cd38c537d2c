"""The command line: a thin front on the public API."""

import gc


def main() -> None:
    # The data lives in Polars, so frequent collections would only rescan the imports.
    gc.set_threshold(100_000)
    from sitemapkit.cli.app import run_and_exit

    run_and_exit()
