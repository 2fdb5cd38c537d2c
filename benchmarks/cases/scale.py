"""Ten times the URLs, in at most eleven times the time and 1 GB, with exact results."""

import json
from concurrent.futures import ProcessPoolExecutor

from benchmarks import workloads
from benchmarks.bench import Bench
from benchmarks.cases.reading import checked
from benchmarks.measure import Timing, urls_in


def scaled(bench: Bench, job: str, one: Timing, ten: Timing) -> None:
    ratio = ten.seconds / one.seconds
    figure = f"{ratio:.1f}× the time of 1,000,000 ({one.seconds:.2f} s)"
    bench.row(f"{job}, 10,000,000", ten, figure, "11×, 1 GB", ratio <= 11 and ten.megabytes <= 1024)


def case_scale_urls(bench: Bench) -> None:
    sites = bench.large, bench.site("huge", 200, 50_000)
    one, ten = (bench.ours("urls", site.url) for site in sites)
    if urls_in(ten.output)[0] != sites[1].urls:
        raise SystemExit(f"{ten.output} does not hold every URL")
    scaled(bench, "`urls`", one, ten)
    scaled(
        bench, "`urls -o x.parquet`", *(bench.ours("urls", s.url, "-o", "x.parquet") for s in sites)
    )
    scaled(bench, "`check`", *(checked(bench, site) for site in sites))


def case_scale_hreflang(bench: Bench) -> None:
    timings = []
    for children in (20, 200):
        site = bench.site(f"languages-{children}", children, 50_000, ["languages"])
        timings.append(checked(bench, site, urls=children * 49_950 + 50))
        found = json.loads(timings[-1].output.read_text())["rules"]
        # The last two files lack their third language.
        due = {"duplicate-across-sitemaps": (children - 1) * 50, "hreflang-no-return-link": 99_900}
        if not due.items() <= found.items():
            raise SystemExit(f"check of {site.url} found {found}")
    scaled(bench, "`check` with duplicates and hreflang", *timings)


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
