"""Where waiting, starting up or the number of files decides."""

from benchmarks import workloads
from benchmarks.bench import Bench
from benchmarks.cases.reading import SCRAPY, checked
from benchmarks.servers import late_server

_USP = "ultimate-sitemap-parser"
_CONCURRENCY = 8


def case_latency(bench: Bench) -> None:
    site = bench.site("late", 200, 200, zipped=False, late=True)
    ideal = 200 * 0.1 / _CONCURRENCY
    with late_server(bench.folder / "www", bench.late_port, 0.1):
        for command, timing in (
            ("urls", bench.ours("urls", site.url)),
            ("check", checked(bench, site)),
        ):
            over = timing.seconds - ideal
            figure = f"{over:.2f} s over the ideal {ideal} s"
            bench.row(f"`{command}`, 200 children at 100 ms", timing, figure, "1 s over", over <= 1)


def case_pages(bench: Bench) -> None:
    site = bench.site("pages", 4, 200, zipped=False, late=True)
    for number in range(site.urls):
        path = site.folder / f"{workloads.page('', number).slug}"
        path.parent.mkdir(exist_ok=True)
        path.write_text("<html><head><title>Page</title></head><body>" + "text " * 2000)
    with late_server(bench.folder / "www", bench.late_port, 0.05):
        extra = (timing := checked(bench, site, "--pages", "all")).seconds - checked(
            bench, site
        ).seconds
    busy = site.urls * 0.05 / _CONCURRENCY / extra
    bench.row("`check --pages all`, 800 at 50 ms", timing, f"connections {busy:.0%} busy")


def case_small(bench: Bench) -> None:
    for late, factor, where in ((True, 1, "at 50 ms"), (False, 1 / 1.6, "without latency")):
        site = bench.site("small-late" if late else "small", 4, 100, zipped=False, late=late)
        with late_server(bench.folder / "www", bench.late_port, 0.05):
            ours, theirs = bench.in_turns(
                bench.our_command("urls", site.url), bench.peer_command("usp_urls.py", site.url)
            )
            bench.confirm_equal(ours, theirs, site.urls)
            bench.versus(f"`urls`, 5 files {where}", ours, _USP, theirs, factor)
            bench.row(f"`check`, 5 files {where}", checked(bench, site))
    bench.row("`--help`", bench.ours("--help"))


def case_tiny_children(bench: Bench) -> None:
    site = bench.site("tiny", 50_000, 2, zipped=False)
    ours, theirs = bench.in_turns(
        bench.our_command("urls", site.url), bench.peer_command("scrapy_parser.py", site.url)
    )
    bench.confirm_equal(ours, theirs, site.urls)
    bench.versus("`urls`, 50,000 children of 2", ours, SCRAPY, theirs)
    bench.row("`check`, 50,000 children of 2", bench.ours("check", site.url))
    bench.row("`check`, the same as a folder", bench.ours("check", site.folder))
