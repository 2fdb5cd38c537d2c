"""`diff`, and the rerun from a cache."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Site
from benchmarks.cases.scale import scaled
from benchmarks.measure import Timing, run_once

# The next state of a site: of every hundred pages one is gone, one edited and one new.
_EVOLVE = """
import sys
import polars as pl
source, destination, variant = sys.argv[1:]
number = pl.col("loc").str.extract(r"(\\d+)$").cast(pl.Int64) % 100
rows = pl.scan_parquet(source).with_columns(
    loc=pl.when(number == 1).then(pl.col("loc") + "-new").otherwise("loc"),
    lastmod=pl.when(number == 2).then(pl.lit("2027-01-01")).otherwise("lastmod"),
)
if variant == "redated":
    rows = rows.with_columns(lastmod=pl.lit("2027-01-01T00:00:00Z"))
if variant == "shuffled":
    rows = rows.sort(pl.col("loc").str.reverse())
key = "sitemapkit.snapshot"
rows.sink_parquet(destination, metadata={key: pl.read_parquet_metadata(source)[key]})
"""
_LONG_AGO = 1_700_000_000


def _snapshots(bench: Bench, site: Site, variant: str = "same") -> tuple[Path, Path]:
    old, new = (bench.folder / "out" / f"{site.folder.name}-{n}.parquet" for n in ("old", variant))
    commands: dict[Path, list[object]] = {
        old: ["-m", "sitemapkit", "urls", site.url, "-o", old],
        new: ["-c", _EVOLVE, old, new, variant],
    }
    for path, command in commands.items():
        if not path.exists():
            run_once([sys.executable, *map(str, command)], path.with_suffix(".out"), (0,))
    return old, new


def _compared(bench: Bench, old: object, new: object, moved: int, changed: int) -> Timing:
    timing = bench.ours("diff", old, new)
    summary = timing.output.read_text().splitlines()[-1]
    if not summary.startswith(f"{moved:,} added, {moved:,} removed, {changed:,} changed, "):
        raise SystemExit(f"diff of {old} and {new} gave {summary}")
    return timing


def _of_snapshots(bench: Bench, site: Site, variant: str = "same") -> Timing:
    each = site.urls // 100
    changed = site.urls - each if variant == "redated" else each
    return _compared(bench, *_snapshots(bench, site, variant), each, changed)


def case_diff(bench: Bench) -> None:
    site = bench.large
    diff, urls = bench.alternating(
        lambda: _of_snapshots(bench, site), lambda: bench.ours("urls", site.url)
    )
    bench.versus("`diff`, two large snapshots", diff, "`urls`", urls, 1)
    for variant in ("shuffled", "redated"):
        timing = _of_snapshots(bench, site, variant)
        bench.versus(f"`diff`, large, every page {variant}", timing, "`urls`", urls)
    bench.row("`diff`, large, live against live", _compared(bench, site.url, site.url, 0, 0))
    small = bench.site("small", 4, 100, zipped=False)
    bench.row("`diff`, two snapshots of 400 URLs", _of_snapshots(bench, small))


def case_cache(bench: Bench) -> None:
    cache, log = bench.folder / "cache", bench.folder / "access.log"
    for site in (bench.large, bench.many):
        # A file that was written this second cannot be validated by its time.
        for path in site.folder.iterdir():
            os.utime(path, (_LONG_AGO, _LONG_AGO))
        command = ("urls", site.url, "--cache", cache)
        cold = bench.ours(*command, before=lambda: shutil.rmtree(cache, ignore_errors=True))
        bench.row(f"`urls --cache`, {site.folder.name}, first run", cold)
        for flags in ((), ("--trust-lastmod",)):
            rerun = bench.ours(*command, *flags, before=lambda: log.write_text(""))
            bench.confirm_equal(rerun, cold, site.urls)
            sizes = [int(line.split()[1]) for line in log.read_text().splitlines()]
            job = f"`urls {' '.join(('--cache', *flags))}`, {site.folder.name}, rerun"
            figure = f"{len(sizes):,} requests, {sum(sizes):,} bytes of bodies"
            bench.row(job, rerun, figure, "no body", bool(sizes) and not sum(sizes))


def case_scale_diff(bench: Bench) -> None:
    huge = bench.site("huge", 200, 50_000)
    for variant, change in (("same", "3% changed"), ("redated", "every page redated")):
        run = partial(_of_snapshots, bench, variant=variant)
        scaled(bench, f"`diff`, {change}", run, bench.large, huge)
