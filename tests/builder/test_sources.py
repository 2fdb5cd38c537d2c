"""Every kind of source, and tables as people save them."""

import gzip
import json
import os
import subprocess
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import quote

import openpyxl
import polars as pl
import pytest

import sitemapkit
from sitemapkit import UsageError, decoding
from tests.builder.helpers import SITE, errors, written
from tests.support.server import Reply
from tests.support.xml import entry, index, urlset

EXPECTED = {
    f"{SITE}/a,b": {"lastmod": "2026-10-15", "priority": "0.8"},
    f"{SITE}/caf%C3%A9": {"lastmod": "2026-03-02"},
}
RECORDS = [
    {"URL": "/a,b", "lastmod": "2026-10-15", "priority": 0.8},
    {"URL": "/café", "lastmod": "2026-03-02"},
]
CSV = 'URL,Last Modified,Priority\n"/a,b",2026-10-15,0.8\n/café,2026-03-02,\n'
GERMAN = (
    "Alle URLs;;\r\n;;\r\nADDRESS;last_modified;priority\r\n"
    "/a,b;15.10.2026;0,8\r\n;;\r\n/café;02.03.2026;"
)
FILES = {
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "mac.csv": CSV.replace("\n", "\r"),
    "zipped.csv.gz": gzip.compress(CSV.encode()),
    "twice.csv.gz": gzip.compress(gzip.compress(CSV.encode())),
    "unquoted.tsv": "URL\tTitle\tDate\tPriority\n"
    '/a,b\t"Best roses\t2026-10-15\t0.8\n"/café"\t5"\t2026-03-02\t\n',
    "quotation.tsv": "URL\tTitle\tDate\tPriority\n"
    '/a,b\t"Best" roses\t2026-10-15\t0.8\n/café\t"\t2026-03-02\t\n',
    "lines.tsv": "URL\tTitle\tDate\tPriority\n"
    '/a,b\t"a\nb"\t2026-10-15\t0.8\n/café\t\t2026-03-02\t\n',
    "fenced.csv": f"```csv\n{CSV}```",
    "joined.csv": CSV + CSV,
    "hinted.csv": "sep=,\n" + CSV,
    "spaced.csv": "Title, URL , Updated, Priority\n"
    '5" nails, "/a,b" , 2026-10-15, 0.8\nx,/café,2026-03-02',
    "lines.csv": "Title,URL,Date,Priority\n"
    '"a\nb","/a,b",2026-10-15,0.8\n\n"""",/café,2026-03-02,\n',
    "headless.csv": CSV.partition("\n")[2],
    "german.csv": GERMAN.encode("cp1252"),
    "unicode.txt": GERMAN.replace(";", "\t").encode("utf-16"),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"site": "x", "urls": RECORDS}),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "gaps.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("name", FILES)
def test_text_tables(build, out, file, name):
    build(file(name, FILES[name]))
    assert written(out) == EXPECTED


@pytest.mark.parametrize("name", ["lines.csv", "unicode.txt", "array.json", "gaps.jsonl"])
def test_a_block_may_end_anywhere(build, out, file, name, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 128 if name == "unicode.txt" else 26)
    build(file(name, FILES[name]))
    assert written(out) == EXPECTED


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "Pages\n\nURL,Date\n/a,\n\n/b,soon\n", "a.csv, row 6: lastmod"),
        ("a.csv", "URL,Type\n/a,b,posts\n", "row 2: more cells than the header"),
        ("a.csv", 'URL,Title\n/a,x\n/b,"open\n/c,y\n', "row 3: a quote is not closed"),
        ("a.csv", "Seite,Titel\n/a,x\n", "--column loc=HEADER.*Seite, Titel"),
        ("a.csv", "URL,url\n/a,/b\n", "two columns"),
        ("a.csv", "URL,Date\n", "no URLs"),
        ("a.txt", "", "no URLs"),
        ("a.txt", "/a\n\nnonsense here\n", "row 3"),
        ("a.jsonl", '{"loc": "/a"}\n{"loc": \n', "line 2: not JSON"),
        ("a.json", '[{"loc": "/a"}, {"loc": ', "item 2: not JSON"),
        ("a.json", '[{"name": "/a"}]', "no column of URLs"),
        ("a.xlsx", b"PK\x03\x04 cut", "workbook"),
        ("a.parquet", b"PAR1 cut", "cannot be read"),
        ("a.txt", "#Our pages\n/a\n#REF!\n", "1 invalid row(?s:.*)row 3"),
        (
            "a.gz",
            gzip.compress(gzip.compress(gzip.compress(b"/a", mtime=0), mtime=0), mtime=0),
            "twice",
        ),
        ("a.gz", gzip.compress(b"/a\n" * 99, mtime=0)[:-6], "damaged"),
    ],
)
def test_bad_files(build, out, file, name, data, message):
    with pytest.raises(UsageError, match=message):
        build(file(name, data))
    assert not out.exists()


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "größe Tië Dâgä-Biçdôtü"),
        ("utf-8", "東京"),
        ("utf-8", "ação über"),
        ("utf-16", "東京 größe"),
        ("cp932", "製品 採用情報 お問い合わせ"),
        ("cp1252", "größe"),
        ("cp1252", "société"),
        ("cp1252", "año niño"),
        ("cp1252", "ação über"),
        ("cp932", "東京タワー"),
        ("utf-16-le", "größe"),
        ("utf-16-be", "plain"),
    ],
)
def test_encodings(build, out, file, encoding, words):
    paths = [f"/blog/{word}/" for word in words.split()]
    text = "URL,Type\r\n" + "".join(f"{SITE}{path},posts\r\n" for path in paths)
    build(file("a.csv", text.encode(encoding)))
    assert set(written(out)) == {SITE + quote(path) for path in paths}


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "ação"), ("cp932", "価格")])
def test_a_word_that_fits_two_encodings_is_not_guessed_at(build, out, file, encoding, word):
    source = file("a.txt", f"/{word}\n".encode(encoding))
    with pytest.raises(UsageError, match="Windows-1252 or Shift_JIS"):
        build(source)
    build(source, encoding=encoding)
    assert set(written(out)) == {f"{SITE}/{quote(word)}"}


def test_data_is_never_taken_for_a_header_or_an_empty_row(build, out, file):
    assert build(file("a.csv", "Pages\nPath,Type\nblog/a,page\nblog/b,link\n")).urls == 2
    for name, text in (
        ("a.txt", "/a\n/b\nlinks\n/c\n"),
        ("a.csv", "URL,Title\n/a,x\n,y\n"),
        ("a.json", '[{"url": "/a"}, {"url": "/b"}, {"urll": "/c"}]'),
    ):
        with pytest.raises(UsageError, match=r"(row|item) 3"):
            build(file(name, text))


def test_a_list_on_standard_input(cli, out):
    done = cli("build", "-", "-o", out, stdin=f"# ours\n{SITE}/a,b;c\n\n{SITE}/d\n")
    assert (done.returncode, done.stdout) == (0, "")
    assert "every child is dated now" in done.stderr
    assert written(out) == {f"{SITE}/a,b;c": {}, f"{SITE}/d": {}}
    assert cli("build", "-", "-o", out, stdin="").returncode == 2


def test_named_columns(build, out, file):
    source = file("a.csv", "Seite;Geändert;Titel\n/a;15.10.2026;x\n")
    result = build(source, columns={"loc": "seite", "lastmod": "Geändert"})
    assert written(out) == {f"{SITE}/a": {"lastmod": "2026-10-15"}}
    assert result.unused_columns == ["Titel"]
    with pytest.raises(UsageError, match="no column 'typo'"):
        build(source, columns={"loc": "seite"}, split_by="typo")


def test_a_workbook(build, out, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    first, second = book.create_sheet("One"), book.create_sheet("Two")
    for row in ([], [None, "Our pages"], [None, "Address", "Last Modified", "Priority"]):
        first.append(row)
    first.append([None, "/a,b", datetime(2026, 10, 15, 9, 30), 0.8])
    for row in ([], ["url", "lastmod"], ["/café", date(2026, 3, 2)], ["/b", "soon"]):
        second.append(row)
    book.save(tmp_path / "a.xlsx")
    result = build(tmp_path / "a.xlsx", skip_invalid=True)
    assert written(out) == EXPECTED
    assert result.invalid_rows[0].place.endswith("sheet Two, row 4")


def test_python_rows(build, out, tmp_path):
    @dataclass
    class Page:
        url: str
        lastmod: date
        priority: float | None = None

    frame = pl.DataFrame(RECORDS).with_columns(pl.col("lastmod").str.to_datetime())
    frame.write_parquet(tmp_path / "a.parquet")
    typed = [Page("/a,b", date(2026, 10, 15), 0.8), Page("/café", date(2026, 3, 2))]
    for source in (frame, frame.lazy(), tmp_path / "a.parquet", iter(RECORDS), typed):
        steps = []
        build(source, progress=steps.append)
        assert written(out) == EXPECTED
        assert steps[-1] == ("writing", 2, 2)


def html(head=""):
    return f"<html><head>{head}</head><body></body></html>"


def test_a_folder_of_html(build, file, tmp_path):
    for name, head in {
        "index.html": "",
        "a b/index.html": '<link rel="canonical" href="/a%20b/">',
        "plain.html": "",
        "clean.html": f'<link rel="canonical" href="{SITE}/clean">',
        "copy.html": '<link rel="canonical" href="/plain.html">',
        "hidden.html": '<meta name="robots" content="noindex">',
        "moved.html": '<meta http-equiv="refresh" content="0; url=/">',
        "404.html": "",
        ".git/x.html": "",
    }.items():
        file(f"www/{name}", html(head))
    maps = tmp_path / "www/maps"
    result = build(tmp_path / "www", output=maps, base_url=f"{SITE}/maps/")
    assert written(maps) == {SITE + path: {} for path in ("/", "/a%20b/", "/plain.html", "/clean")}
    assert sum(result.left_out.values()) == 4


def test_dates_from_git(build, out, file, tmp_path):
    def git(*arguments, when="2026-01-01T00:00:00Z"):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        environment = {**os.environ, "GIT_COMMITTER_DATE": when, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *arguments], cwd=tmp_path, env=environment, check=True)

    git("init", "-q")
    for when, names in (("2026-01-02T03:04:05+02:00", "aéc"), ("2026-05-01T00:00:00Z", "é")):
        for name in names:
            file(f"www/{name}.html", html(when))
        git("add", "www")
        git("commit", "-qm", "Edit", when=when)
    file("www/c.html", html("uncommitted"))
    build(tmp_path / "www", git_dates=True, clean_urls=True)
    assert written(out) == {
        f"{SITE}/a": {"lastmod": "2026-01-02T03:04:05+02:00"},
        f"{SITE}/%C3%A9": {"lastmod": "2026-05-01T00:00:00Z"},
        f"{SITE}/c": {},
    }
    git("clone", "-q", "--depth=1", tmp_path.as_uri(), "shallow")
    with pytest.raises(UsageError, match="shallow"):
        build(tmp_path / "shallow/www", git_dates=True)


def test_a_tree_is_repaired_but_never_taken_in_part(build, out, site):
    site["/sitemap.xml"] = index(site / "nested.xml", site / "b.xml")
    site["/nested.xml"] = index(site / "a.xml")
    site["/a.xml"] = urlset(
        entry(site / "a?x=1&y=2", "<lastmod>2026-10-15 10:00</lastmod>"),
        entry("/b c", "<lastmod>03/04/2026</lastmod><priority>7</priority>"),
    )
    site["/b.xml"] = Reply(status=500)
    for source in (site.url, sitemapkit.urls(site.url, retries=0)):
        with pytest.raises(UsageError, match=r"b\.xml: HTTP 500"):
            build(source, base_url=site.url, retries=0, skip_invalid=True)
    assert not out.exists()
    site["/b.xml"] = urlset(site / "a?x=1&amp;y=2")
    result = build(site.url, base_url=site.url)
    assert written(out) == {site / "a?x=1&y=2": {"lastmod": "2026-10-15"}, site / "b%20c": {}}
    assert (result.duplicates, result.repaired) == (1, 2)
    assert not errors(out)


def test_a_sitemap_that_was_gzipped_twice(build, out, file):
    twice = gzip.compress(gzip.compress(urlset(f"{SITE}/a").encode()))
    for source in (file("sitemap.xml.gz", twice), twice):
        build(source)
        assert written(out) == {f"{SITE}/a": {}}


def test_a_json_number_is_not_respelled_by_its_neighbours(build, out, file):
    for numbers in (["1"], ["1", "0.5"], ["0.50", "0.5"], ["1.0", "0.25"]):
        lines = (f'{{"loc": "/{n}", "priority": {number}}}\n' for n, number in enumerate(numbers))
        build(file("a.jsonl", "".join(lines)))
        assert [page["priority"] for page in written(out).values()] == numbers


@pytest.mark.parametrize("index", [None, "loc", "lastmod", ["loc", "type"]])
def test_a_pandas_frame_builds_what_the_same_rows_do(tmp_path, index):
    import pandas as pd

    rows = [
        {"loc": "/a", "lastmod": 20261015, "type": "x", "year": 1, "images": ["/i.jpg", "/j.jpg"]},
        {"loc": "/b", "priority": 1.0},
    ]
    frame = pd.DataFrame(rows)
    frame["images"] = [pd.Series(rows[0]["images"]).to_numpy(), pd.NA]

    def files(source, name):
        sitemapkit.build(source, output=tmp_path / name, base_url=SITE, split_by="type,year")
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("sitemap-*")}

    expected = files(rows, "rows")
    assert sorted(expected) == ["sitemap-none_none.xml", "sitemap-x_1.xml"]
    assert files(frame.set_index(index) if index else frame, "frame") == expected
    with pytest.raises(UsageError, match="two columns are named"):
        files(pd.concat([frame, frame["lastmod"]], axis=1), "twice")
