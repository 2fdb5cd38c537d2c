"""The same pages, written in every way that generators write them."""

from benchmarks import workloads
from benchmarks.bench import Bench
from benchmarks.cases.reading import SCRAPY, check_command, confirm_checked
from benchmarks.measure import urls_in

# Entries in a child, where 50,000 would be over a limit.
_SMALLER = {"hreflang": 24_000, "video": 25_000}
_DISTINCT = {"duplicates": 50_000, "languages": 6 * 49_950 + 50}
# Most of a text file's bytes are URLs, so it is not compared by the byte.
_UNBOUND = ("text",)


def case_spellings(bench: Bench) -> None:
    plain = bench.site("plain", 12, 50_000)
    for spelling in workloads.SPELLINGS:
        children = 6 if spelling in ("hreflang", "languages") else 12
        site = bench.site(spelling, children, _SMALLER.get(spelling, 50_000), [spelling])
        if site == plain:
            continue
        commands = [bench.our_command("urls", each.url) for each in (site, plain)]
        commands += [check_command(bench, each) for each in (site, plain)]
        urls, plain_urls, check, plain_check = bench.in_turns(*commands, codes=(0, 1))
        confirm_checked(check, distinct := _DISTINCT.get(spelling, site.urls))
        if urls_in(urls.output)[0] != distinct:
            raise SystemExit(f"{urls.output} does not hold {distinct} URLs")
        for command, timing, usual in (("urls", urls, plain_urls), ("check", check, plain_check)):
            cost = timing.seconds / site.bytes / (usual.seconds / plain.bytes)
            bound = spelling not in _UNBOUND
            figure = f"{cost:.2f}× the plain time a byte"
            bench.row(
                f"`{command}`, {spelling}",
                timing,
                figure,
                "2× at most" * bound,
                cost <= 2 or not bound,
            )


def case_mixed(bench: Bench) -> None:
    site = bench.site("mixed", 24, 24_000, workloads.MIXED)
    ours, theirs = bench.in_turns(
        bench.our_command("urls", site.url), bench.peer_command("scrapy_parser.py", site.url)
    )
    bench.confirm_equal(ours, theirs, site.urls)
    bench.versus("`urls`, mixed spellings", ours, SCRAPY, theirs, 4)
