"""The headline jobs: `urls` and `check` on large and on many children."""

import json

from benchmarks.bench import Bench, Command, Site
from benchmarks.measure import Timing

SCRAPY = "Scrapy's parser"


def check_command(bench: Bench, site: Site, *options: str) -> Command:
    return bench.our_command("check", site.url, "--format", "json", *options)


def confirm_checked(timing: Timing, urls: int) -> Timing:
    report = json.loads(timing.output.read_text())
    if not report["complete"] or report["counts"]["urls"] != urls:
        raise SystemExit(f"Not the {urls} URLs expected: {report['summary']}")
    return timing


def checked(bench: Bench, site: Site, *options: str, urls: int | None = None) -> Timing:
    timing = bench.time(check_command(bench, site, *options), codes=(0, 1))
    return confirm_checked(timing, urls or site.urls)


def _beside_the_fastest(bench: Bench, site: Site) -> list[Timing]:
    urls, scrapy, tuned, check = timings = bench.in_turns(
        bench.our_command("urls", site.url),
        bench.peer_command("scrapy_parser.py", site.url),
        bench.peer_command("tuned_lxml.py", site.url),
        check_command(bench, site),
    )
    bench.confirm_equal(urls, scrapy, site.urls)
    bench.confirm_equal(urls, tuned, site.urls)
    confirm_checked(check, site.urls)
    return timings


def case_large(bench: Bench) -> None:
    urls, scrapy, tuned, check = _beside_the_fastest(bench, bench.large)
    bench.versus("`urls`, large", urls, SCRAPY, scrapy, 8, 300)
    bench.versus("`urls`, large", urls, "tuned lxml", tuned, 2, 300)
    bench.versus("`check`, large", check, SCRAPY, scrapy, 4, 400)


def case_many(bench: Bench) -> None:
    urls, scrapy, tuned, check = _beside_the_fastest(bench, bench.many)
    bench.versus("`urls`, many", urls, SCRAPY, scrapy, 3)
    bench.versus("`urls`, many", urls, "tuned lxml", tuned)
    bench.versus("`check`, many", check, SCRAPY, scrapy)


def case_slow_peers(bench: Bench) -> None:
    site = bench.large
    ours, theirs = bench.in_turns(
        bench.our_command("urls", site.url), bench.peer_command("usp_urls.py", site.url)
    )
    bench.confirm_equal(ours, theirs, site.urls)
    bench.versus("`urls`, large", ours, "ultimate-sitemap-parser", theirs, 20)
    ours, theirs = bench.in_turns(
        bench.our_command("urls", site.url, "--format", "csv"),
        bench.peer_command("advertools_csv.py", site.url),
    )
    bench.confirm_equal(ours, theirs, site.urls)
    bench.versus("`urls --format csv`, large", ours, "advertools", theirs, 12)
    verify = [bench.peer_programs / "sitemap-verify", "check", "--no-check-reachability"]
    verify += ["--max-sitemaps", "2000", "--no-show-progress"]
    ours, theirs = bench.alternating(
        lambda: checked(bench, bench.many),
        lambda: bench.time([*verify, bench.many.url], codes=(0, 1)),
    )
    bench.versus("`check`, many", ours, "sitemap-verify", theirs, 40)


def case_exports(bench: Bench) -> None:
    rich = bench.site("hreflang", 6, 24_000, ["hreflang"])
    for name, site in (("large", bench.large), ("144,000 with images and alternates", rich)):
        for extension in ("csv", "json", "jsonl", "parquet", "xlsx"):
            timing = bench.ours("urls", site.url, "-o", f"export.{extension}")
            bench.row(f"`urls -o x.{extension}`, {name}", timing)
    url = bench.large.url
    bench.row("`tree`, large", bench.ours("tree", url))
    bench.row(
        "Python `for url in urls(…)`, large", bench.python(f"for _ in sitemapkit.urls({url!r}): 0")
    )
    bench.row(
        "Python `urls(…).to_polars()`, large", bench.python(f"sitemapkit.urls({url!r}).to_polars()")
    )
    bench.row("Python `check(…)`, large", bench.python(f"sitemapkit.check({url!r}).findings"))
