"""The table of URLs, its charts and its exports."""

import io
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

import sitemapkit
from sitemapkit.api import page_table
from tests.support.xml import entry, urlset
from tests.web.conftest import FRENCH, JAPANESE

HOME = "https://example.com"


def paths(app, check, **query):
    return ["/" + row["loc"].split("/", 3)[3] for row in app.get(check, "urls", **query)["rows"]]


def test_search_takes_words_as_they_are_shown_or_written(app):
    pages = [FRENCH, JAPANESE, "/fr/thé", "/a.b(c)", "/axb"]
    check = app.upload(urlset(*(HOME + path for path in pages)))
    for words, found in {
        "CRÈME": [FRENCH],
        "東京": [JAPANESE],
        "%e6%9d": [JAPANESE],
        "é /fr/": [FRENCH, "/fr/thé"],
        "a.b(": ["/a.b(c)"],
        "[\\": [],
    }.items():
        assert paths(app, check, q=words) == found


def test_sorting_goes_by_meaning_and_puts_gaps_last(app):
    fields = {
        "/none": "",
        "/late": "<lastmod>2020-01-01T23:00:00-05:00</lastmod><priority>.9</priority>",
        "/early": "<lastmod>2020-01-02T01:00:00Z</lastmod><priority>0.2</priority>",
    }
    check = app.upload(urlset(*(entry(HOME + path, text) for path, text in fields.items())))
    for column in ("loc", "lastmod", "priority"):
        assert paths(app, check, sort=column) == ["/early", "/late", "/none"]
    assert paths(app, check, sort="lastmod", descending=True) == ["/late", "/early", "/none"]
    assert paths(app, check, sort="loc", q="/l", limit=1) == ["/late"]
    assert paths(app, check, sort="loc", offset=2) == ["/none"]
    assert paths(app, check, offset=99) == []


@pytest.mark.parametrize("descending", [False, True])
def test_pages_near_the_ends_and_in_the_middle_follow_one_order(app, monkeypatch, descending):
    monkeypatch.setattr(page_table, "_NEAR_AN_END", 8)
    fields = [f"<priority>0.{n % 3}</priority>" * bool(n % 4) for n in range(30)]
    check = app.upload(urlset(*(entry(f"{HOME}/{n}", text) for n, text in enumerate(fields))))
    query = {"sort": "priority", "descending": descending, "limit": 4}
    shown = [path for at in range(0, 30, 4) for path in paths(app, check, offset=at, **query)]
    order = sorted(range(30), key=lambda n: n % 3 * (-1 if descending else 1) if n % 4 else 9)
    assert shown == [f"/{n}" for n in order]


@pytest.mark.parametrize(
    ("urls", "sections"),
    [
        ([f"{HOME}/a/1", f"{HOME}/a/2", f"{HOME}/b/", f"{HOME}?x=/y/z"], {"/a/": 2, "/": 2}),
        ([f"{HOME}/d/a/1", f"{HOME}/d/a/2", f"{HOME}/d/x"], {"/d/a/": 2, "/d/": 1}),
        ([f"{HOME}/a/東", "http://example.org/a/2"], {"/a/": 2}),
    ],
)
def test_sections(app, urls, sections):
    check = app.upload(urlset(*urls))
    assert {bar["value"]: bar["count"] for bar in app.get(check, "charts")["section"]} == sections
    for section, count in sections.items():
        assert app.get(check, "urls", section=section)["total"] == count


def test_ages(app):
    today = datetime.now(UTC).date()
    days = {"future": -9, "week": 0, "month": 20, "half-year": 90, "year": 300, "older": 400}
    dates = {age: today - timedelta(count) for age, count in days.items()} | {"invalid": "2020-13"}
    entries = [entry(f"{HOME}/{age}", f"<lastmod>{date}</lastmod>") for age, date in dates.items()]
    check = app.upload(urlset(*entries, f"{HOME}/none"))
    assert [bar["value"] for bar in app.get(check, "charts")["age"]] == [*dates, "none"]
    for age in [*dates, "none"]:
        assert paths(app, check, age=age) == [f"/{age}"]


def test_files_and_repeats(app, shop):
    shop["/c.xml"] = urlset(shop / "about", shop / FRENCH)
    check = app.check(shop.url, all=True)
    assert paths(app, check, sitemap=shop / "c.xml") == ["/about", FRENCH]
    assert paths(app, check, repeats="only") == [FRENCH]
    assert app.get(check, "urls", repeats="once")["total"] == 63
    assert app.get(check, "urls", sitemap="", section="", age="", sort="")["total"] == 64
    assert paths(app, check, sort="sitemap", descending=True, limit=2) == ["/about", FRENCH]


def test_exports_equal_those_of_the_command(app, shop):
    image = f"<image:image><image:loc>{shop / 'i.png'}</image:loc></image:image>"
    shop["/c.xml"] = urlset(shop / "plain", entry(shop / "pictured", image))
    check = app.check(shop.url, all=True)
    sitemapkit.urls(shop.url).write(expected := io.BytesIO(), "csv")
    assert app.get(check, "urls.csv") == expected.getvalue()

    rows = app.get(check, "urls.json", sitemap=shop / "c.xml", sort="loc")
    assert [row["images"] and row["images"][0]["loc"] for row in rows] == [shop / "i.png", None]
    sheet = openpyxl.load_workbook(io.BytesIO(app.get(check, "urls.xlsx", q="東京"))).active
    assert [row[0] for row in sheet.values] == ["loc", shop / JAPANESE]
