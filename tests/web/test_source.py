"""The source line of a finding."""

import gzip

import pytest

from sitemapkit.report.html_excerpts import excerpt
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
