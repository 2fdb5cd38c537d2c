"""`build`: against xml-sitemap-writer, as a rebuild, from each kind of source, and at scale."""

import json
import shutil
import sqlite3
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.cases.scale import scaled
from benchmarks.measure import Timing
from benchmarks.workloads import page

SITE = "https://example.com"
PEER = "xml-sitemap-writer"
MILLION = 1_000_000
_HEADER = ("loc", "lastmod", "changefreq", "priority")


def _rows(count: int):
    for number in range(count):
        one = page(SITE, number)
        yield one.loc, one.date, "weekly", f"0.{number % 9 + 1}"


def _write_csv(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.write(",".join(_HEADER) + "\n")
        file.writelines(",".join(row) + "\n" for row in _rows(count))


def _write_changed_csv(path: Path, count: int) -> None:
    _write_csv(path, count)
    path.write_bytes(path.read_bytes().replace(b"weekly", b"yearly", 1))


def _write_local_csv(path: Path, count: int) -> None:
    """As Excel saves it in German."""
    with path.open("w", encoding="cp1252", newline="\r\n") as file:
        file.write("Seitenübersicht;;\nURL;Last Modified;Priority\n")
        for loc, date, _, priority in _rows(count):
            local = f"{date[8:10]}.{date[5:7]}.{date[:4]} {date[11:16]}"
            file.write(f"{loc.removeprefix(SITE)}/größe;{local};{priority.replace('.', ',')}\n")


def _write_table(path: Path, count: int) -> None:
    import polars as pl
    from rustpy_xlsxwriter import write_worksheets

    table = pl.DataFrame(_rows(count), _HEADER, orient="row")

    {
        ".txt": lambda: table["loc"].to_frame().write_csv(path, include_header=False),
        ".json": lambda: path.write_text(json.dumps(table.to_dicts(), indent=1)),
        ".jsonl": lambda: table.write_ndjson(path),
        ".parquet": lambda: table.write_parquet(path),
        ".xlsx": lambda: write_worksheets([("Pages", table)], path),
    }[path.suffix]()


def _write_database(path: Path, count: int) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE pages ({', '.join(_HEADER)})")
        database.executemany("INSERT INTO pages VALUES (?, ?, ?, ?)", _rows(count))


def _write_pages(path: Path, count: int) -> None:
    for loc, *_ in _rows(count):
        folder = path / loc.removeprefix(f"{SITE}/")
        folder.mkdir(parents=True)
        head = f'<head><title>A page</title><link rel="canonical" href="{loc}/"></head>'
        (folder / "index.html").write_text(f"<html>{head}<body>{'<p>Text</p>' * 2000}</body>")


def _source(bench: Bench, name: str, count: int, write: Callable[[Path, int], None]) -> Path:
    """Generated on first use, in another process: a child's peak starts from its parent's."""
    path = bench.folder / "sources" / f"{count}-{name}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f"draft-{path.name}")
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, draft, count).result()
        draft.rename(path)
    return path


def _csv(bench: Bench, count: int) -> Path:
    return _source(bench, "pages.csv", count, _write_csv)


def _cleaner(folder: Path) -> Callable[[], None]:
    return lambda: shutil.rmtree(folder, ignore_errors=True)


def _built(bench: Bench, count: int, *arguments: object, base: str = SITE, before=None) -> Timing:
    folder = bench.folder / "built"
    options = ("-o", folder, "--base-url", base, "--gzip", "--format", "json")
    timing = bench.ours("build", *arguments, *options, before=before or _cleaner(folder))
    if (written := json.loads(timing.output.read_text())["urls"]) != count:
        raise SystemExit(f"build of {arguments} wrote {written} URLs, not {count}")
    return timing


def _listed(bench: Bench, folder: Path) -> Timing:
    return bench.ours("urls", *sorted(folder.glob("sitemap-*.gz")))


def case_build(bench: Bench) -> None:
    source, folder, peers = _csv(bench, MILLION), bench.folder / "built", bench.folder / "written"
    theirs, ours = bench.alternating(
        lambda: bench.peer("writer_gzip.py", source, peers, SITE, before=_cleaner(peers)),
        lambda: _built(bench, MILLION, source),
    )
    bench.confirm_equal(_listed(bench, folder), _listed(bench, peers), MILLION)
    bench.versus("`build --gzip`, 1,000,000 rows", ours, PEER, theirs, 4, 500)

    first = bench.folder / "first-build"
    _cleaner(first)()
    shutil.copytree(folder, first)

    def restore() -> None:
        _cleaner(folder)()
        shutil.copytree(first, folder)

    changed = _source(bench, "changed.csv", MILLION, _write_changed_csv)
    ours, again = bench.alternating(
        lambda: _built(bench, MILLION, source),
        lambda: _built(bench, MILLION, changed, before=restore),
    )
    statuses = [file["status"] for file in json.loads(again.output.read_text())["files"]]
    if len(statuses) - statuses.count("kept") != 2:
        raise SystemExit(f"One changed row should change a child and the index: {statuses}")
    bench.versus("The same with one row changed", again, "the first build", ours, 1, 500)


def case_build_small(bench: Bench) -> None:
    source, peers = _csv(bench, 1_000), bench.folder / "written"
    theirs = bench.peer("writer_gzip.py", source, peers, SITE, before=_cleaner(peers))
    bench.versus("`build --gzip`, 1,000 rows", _built(bench, 1_000, source), PEER, theirs)


def case_build_sources(bench: Bench) -> None:
    for name, count, write, *options in (
        ("pages.txt", MILLION, _write_table),
        ("local.csv", MILLION, _write_local_csv),
        ("pages.jsonl", MILLION, _write_table),
        ("pages.json", MILLION, _write_table),
        ("pages.parquet", MILLION, _write_table),
        ("pages.csv", MILLION, _write_csv, "--split-by", "section,month"),
        ("pages.xlsx", 200_000, _write_table),
        ("html", 20_000, _write_pages),
    ):
        timing = _built(bench, count, _source(bench, name, count, write), *options)
        bench.row(f"`{' '.join(['build', name, *options])}`, {count:,} rows", timing)
    database = _source(bench, "pages.db", MILLION, _write_database)
    timing = _built(bench, MILLION, f"sqlite:///{database}", "--query", "SELECT * FROM pages")
    bench.row("`build` from SQLite, 1,000,000 rows", timing)
    base = f"http://127.0.0.1:{bench.port}/"
    rich = bench.site("hreflang", 6, 24_000, ["hreflang"])
    for name, site in (("large", bench.large), ("144,000 with images and alternates", rich)):
        bench.row(f"`build` from a tree, {name}", _built(bench, site.urls, site.url, base=base))
    export = bench.folder / "sources" / "rich.csv"
    bench.ours("urls", rich.url, "-o", export)
    bench.row("`build` from that tree's CSV export", _built(bench, rich.urls, export, base=base))
    bench.row("`index`, many", bench.ours("index", bench.many.url))


def case_build_python(bench: Bench) -> None:
    source, folder = _csv(bench, MILLION), bench.folder / "built"
    for name, rows in (
        ("a DataFrame", f"polars.read_csv({str(source)!r}, infer_schema=False)"),
        ("a generator of dicts", f"csv.DictReader(open({str(source)!r}))"),
        ("a generator of URLs", f"(f'{SITE}/page/{{n}}' for n in range({MILLION}))"),
    ):
        code = (
            f"import csv, polars, sitemapkit\nrows = {rows}\n"
            f"assert sitemapkit.build(rows, output={str(folder)!r}, gzip=True).urls == {MILLION}"
        )
        timing = bench.time([sys.executable, "-c", code], before=_cleaner(folder))
        bench.row(f"Python `build(…)`, {name}, 1,000,000 rows", timing)


def case_scale_build(bench: Bench) -> None:
    scaled(
        bench, "`build --gzip`", lambda n: _built(bench, n, _csv(bench, n)), MILLION, 10 * MILLION
    )
