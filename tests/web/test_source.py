"""The source line of a finding."""

import gzip

import pytest

import sitemapkit
from sitemapkit.report.html_excerpts import excerpt
from sitemapkit.walk.targets import Content
from tests.support.xml import entry, urlset

BAD = entry("https://example.com/bad", "<lastmod>soon</lastmod>")
GOOD = [f"https://example.com/{number}" for number in range(3000)]
TEXT = urlset(*GOOD[:2990], BAD, *GOOD[2990:])


@pytest.mark.parametrize(
    "body",
    [
        TEXT.encode(),
        gzip.compress(TEXT.replace("\n", "\r").encode()),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "").replace("<url>", "<!-- <url> --><url>", 1).encode(),
    ],
    ids=["plain", "gzip-cr", "utf-16-crlf", "one-line"],
)
def test_the_offending_entry_is_shown_between_its_neighbours(app, body):
    check = app.upload(body)
    [finding] = app.get(check, "issues", rule="invalid-lastmod")[0]["findings"]
    place = {name: finding[name] for name in ("sitemap", "line", "entry", "value")}
    lines = app.get(check, "source", **place)
    [at] = [number for number, line in enumerate(lines) if line["offending"]]
    around = [line["text"] for line in lines[at - 1 : at + 2]]
    assert around == [entry(GOOD[2989]), BAD, entry(GOOD[2990])]


def test_a_long_line_without_an_entry_is_cut_around_the_value():
    [line] = excerpt(b"a" * 5000 + b"NEEDLE" + b"b" * 5000, 1, None, "NEEDLE")
    assert "aNEEDLEb" in line.text
    assert len(line.text) < 700


def test_there_is_nothing_past_the_end():
    assert excerpt(b"a\nb\n", 90, None, None) == []


def test_a_downloaded_report_has_the_source_of_a_remote_file(app, site):
    site["/sitemap.xml"] = urlset(BAD)
    assert b"<mark>soon</mark>" in app.get(app.check(site / "sitemap.xml"), "report.html")


def test_every_view_of_every_public_file_can_be_shown(app, shared):
    files = [f for f in (shared / "corpus/public").rglob("*") if f.suffix in (".xml", ".gz")]
    assert files
    for file in files:
        check = app.upload(file.read_bytes())
        for tab in ("sitemaps", "urls?sort=lastmod", "issues"):
            assert app.send("GET", f"/checks/{check['id']}/{tab}").status == 200, file
        expected = sitemapkit.urls(Content(file.read_bytes(), check["name"]), keep_duplicates=True)
        assert app.get(check, "urls.json") == expected.to_polars().to_dicts(), file
