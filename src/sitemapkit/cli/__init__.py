"""The command line: a thin front on the public API."""

import gc
import os


def main() -> None:
    # The data lives in Polars, so frequent collections would only rescan the imports.
    gc.set_threshold(100_000)
    # Polars' allocator would keep freed memory apart for each thread, and ask the system for more.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:2")
    from sitemapkit.cli.app import run_and_exit

    run_and_exit()
