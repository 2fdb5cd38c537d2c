"""The headline jobs: `urls` and `check` on large and on many children."""

import json

from benchmarks.bench import Bench, Site
from benchmarks.measure import Timing

SCRAPY = "Scrapy's parser"


def checked(bench: Bench, site: Site, *options: str, urls: int | None = None) -> Timing:
    timing = bench.ours("check", site.url, "--format", "json", *options, codes=(0, 1))
    report = json.loads(timing.output.read_text())
    if not report["complete"] or report["counts"]["urls"] != (urls or site.urls):
        raise SystemExit(f"check of {site.url} gave {report['summary']}")
    return timing


def case_large(bench: Bench) -> None:
    site = bench.large
    ours = bench.ours("urls", site.url)
    for name, script, factor in (
        (SCRAPY, "scrapy_parser.py", 8),
        ("tuned lxml", "tuned_lxml.py", 2),
    ):
        theirs = bench.peer(script, site.url)
        bench.confirm_equal(ours, theirs, site.urls)
        bench.versus("`urls`, large", ours, name, theirs, factor, 300)
    scrapy = bench.peer("scrapy_parser.py", site.url)
    bench.versus("`check`, large", checked(bench, site), SCRAPY, scrapy, 4, 400)


def case_many(bench: Bench) -> None:
    site = bench.many
    ours = bench.ours("urls", site.url)
    for name, script, factor in (
        (SCRAPY, "scrapy_parser.py", 3),
        ("tuned lxml", "tuned_lxml.py", 0),
    ):
        theirs = bench.peer(script, site.url)
        bench.confirm_equal(ours, theirs, site.urls)
        bench.versus("`urls`, many", ours, name, theirs, factor)
    bench.row("`check`, many", checked(bench, site))


def case_slow_peers(bench: Bench) -> None:
    site = bench.large
    ours, theirs = bench.ours("urls", site.url), bench.peer("usp_urls.py", site.url)
    bench.confirm_equal(ours, theirs, site.urls)
    bench.versus("`urls`, large", ours, "ultimate-sitemap-parser", theirs, 20)
    ours, theirs = (
        bench.ours("urls", site.url, "--format", "csv"),
        bench.peer("advertools_csv.py", site.url),
    )
    bench.confirm_equal(ours, theirs, site.urls)
    bench.versus("`urls --format csv`, large", ours, "advertools", theirs, 12)
    verify = [bench.peer_programs / "sitemap-verify", "check", "--no-check-reachability"]
    verify += ["--max-sitemaps", "2000", "--no-show-progress"]
    theirs = bench.time([*verify, bench.many.url], codes=(0, 1))
    bench.versus("`check`, many", checked(bench, bench.many), "sitemap-verify", theirs, 40)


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
