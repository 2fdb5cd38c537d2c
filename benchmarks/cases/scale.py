"""Ten times the URLs, in at most eleven times the time and 1 GB, with exact results."""

import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from benchmarks import workloads
from benchmarks.bench import Bench, Site
from benchmarks.cases.reading import checked
from benchmarks.measure import Timing, urls_in

Size = TypeVar("Size")


def scaled(bench: Bench, job: str, run: Callable[[Size], Timing], small: Size, large: Size) -> None:
    one, ten = bench.alternating(lambda: run(small), lambda: run(large))
    ratio = ten.seconds / one.seconds
    figure = f"{ratio:.1f}× the time of 1,000,000 ({one.seconds:.2f} s)"
    bench.row(f"{job}, 10,000,000", ten, figure, "11×, 1 GB", ratio <= 11 and ten.megabytes <= 1024)


def case_scale_urls(bench: Bench) -> None:
    def listed(site: Site) -> Timing:
        timing = bench.ours("urls", site.url)
        if urls_in(timing.output)[0] != site.urls:
            raise SystemExit(f"{timing.output} does not hold every URL")
        timing.output.unlink()
        return timing

    sites = bench.large, bench.site("huge", 200, 50_000)
    scaled(bench, "`urls`", listed, *sites)
    scaled(
        bench, "`urls -o x.parquet`", lambda s: bench.ours("urls", s.url, "-o", "x.parquet"), *sites
    )
    scaled(bench, "`check`", lambda site: checked(bench, site), *sites)


def case_scale_hreflang(bench: Bench) -> None:
    def run(children: int) -> Timing:
        site = bench.site(f"languages-{children}", children, 50_000, ["languages"])
        timing = checked(bench, site, urls=children * 49_950 + 50)
        found = json.loads(timing.output.read_text())["rules"]
        # The last two files lack their third language.
        due = {"duplicate-across-sitemaps": (children - 1) * 50, "hreflang-no-return-link": 99_900}
        if not due.items() <= found.items():
            raise SystemExit(f"check of {site.url} found {found}")
        return timing

    scaled(bench, "`check` with duplicates and hreflang", run, 20, 200)


def case_hundred_million(bench: Bench) -> None:
    """It needs about 20 GB of disk."""
    folder, base = bench.folder / "www/vast", f"http://127.0.0.1:{bench.port}/vast"
    if not (folder / "sitemap.xml").exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(workloads.write_copies, folder, base, 2_000).result()
    timing = bench.ours("urls", f"{base}/sitemap.xml")
    if "100,000,000 URLs from" not in timing.output.with_suffix(".err").read_text():
        raise SystemExit(f"{timing.output} does not hold every URL")
    timing.output.unlink()
    bench.row("`urls`, 100,000,000", timing)
