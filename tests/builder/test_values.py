"""URLs, dates and the other fields: what is mended, and what is refused."""

from datetime import UTC, date, datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sitemapkit import UsageError
from sitemapkit.api.build import InvalidRowsError
from tests.builder.helpers import SITE, errors, written

URLS = {
    "/a b": "/a%20b",
    "/café": "/caf%C3%A9",
    "/th%C3%A9 vert": "/th%C3%A9%20vert",
    "/100%": "/100%25",
    "/50%25/%zz/%%41": "/50%25/%25zz/%25%41",
    "/q?a=1&b='2'&c[]=<\">": "/q?a=1&b='2'&c%5B%5D=%3C%22%3E",
    "/f#a#b": "/f#a%23b",
    "blog/post": "/blog/post",
    "page.html": "/page.html",
    "example.com/bare": "/bare",
    "//example.com/twice": "/twice",
    " HTTPS://EXAMPLE.com:443/Case\u00a0": "/Case",
}
DATES = {
    "2026-10-15T14:30:00+02:00": "2026-10-15T14:30:00+02:00",
    "2026-10-15T14:30Z": "2026-10-15T14:30:00Z",
    "2026-10-15 14:30:00.123+02": "2026-10-15T14:30:00+02:00",
    "2026-10-15 14:30:00 -0530": "2026-10-15T14:30:00-05:30",
    "2026-10-15 14:30:00 UTC": "2026-10-15T14:30:00Z",
    "Thu, 15 Oct 2026 14:30:00 GMT": "2026-10-15T14:30:00Z",
    "Oct 15, 2026 12:05 AM +01:00": "2026-10-15T00:05:00+01:00",
    "1792074600": "2026-10-15T14:30:00Z",
    **dict.fromkeys(
        (
            *("2026-10-15T14:30:00", "2026/10/15", "20261015", "15.10.2026", "15/10/26 2:30 pm"),
            *("15-Oct-26", "October 15th, 2026", "15. Oktober 2026", "15 de octubre de 2026"),
            *("2026年10月15日", "46310", "46310,5", "15. 10. 2026", "2026-10-15 09:00 CEST"),
            "2026-10-15+02:00",
        ),
        "2026-10-15",
    ),
    "N/A": None,
}


def lastmods(folder):
    return [fields.get("lastmod") for _, fields in sorted(written(folder).items())]


def dated(*values):
    return [(f"/{number:02}", value) for number, value in enumerate(values)]


def test_urls_are_joined_and_encoded_once(build, out):
    build(list(URLS))
    assert set(written(out)) == {SITE + path for path in URLS.values()}
    assert not build(list(written(out))).changed
    assert not errors(out)


def test_an_international_host_is_written_in_punycode(build, out):
    assert build(["https://bücher.example/ä"], base_url=None).url.startswith("https://xn--bcher")
    assert list(written(out)) == ["https://xn--bcher-kva.example/%C3%A4"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("None", "placeholder"),
        ("Total", "not a full URL"),
        ("N/A", "not a full URL"),
        ("other.example/page", "not a full URL"),
        ("mailto:a@example.com", "not a valid"),
        ("http://example.com/", "not on https://example.com"),
        ("https://me:secret@example.com/", "credentials"),
        ("/two\nlines", "line break"),
        ("/half\ud800", "control"),
        ("/" + "é" * 400, "2,047"),
        ((None, "2026-10-15"), "missing"),
        (("/b", "2026-02-30"), "lastmod"),
        (("/b", "2026-10-15 25:00"), "lastmod"),
        (("/b", "yesterday"), "lastmod"),
        (("/b", None, "often"), "changefreq"),
        (("/b", None, None, 1.5), "priority"),
        ({"loc": "/b", "images": [{"title": "x"}]}, "no loc"),
        ({"loc": "/b", "images": [{"url": "/a.jpg"}]}, "no field 'url'"),
        ({"loc": "/b", "images": "[oops"}, "not valid JSON"),
        ({"loc": "/b", "images": [{"loc": "/a.jpg", "title": "\x07"}]}, "XML forbids"),
        ({"loc": "/b", "images": [f"/{n}.jpg" for n in range(1001)]}, "1,000"),
        ({"loc": "/b", "images": [{"loc": "/a.jpg", "other": [{"path": "a><b"}]}]}, "valid XML"),
        ({"loc": "/b", "alternates": {"en-UK": "/b"}}, "hreflang"),
        ({"loc": "/b", "videos": {"title": "x"}}, "no thumbnail_loc"),
        ({"loc": "/b", "news": {"title": "x"}}, "no name"),
    ],
)
def test_an_invalid_row_is_named_and_changes_nothing(build, out, row, reason):
    with pytest.raises(InvalidRowsError, match=f"row 2: .*{reason}") as refusal:
        build(["/a", row])
    assert "secret" not in f"{refusal.value} {refusal.value.rows}"
    assert not out.exists()
    assert build(["/a", row], skip_invalid=True).invalid == 1
    assert list(written(out)) == [f"{SITE}/a"]


def test_date_spellings(build, out):
    build(dated(*DATES))
    assert lastmods(out) == list(DATES.values())


def test_the_whole_column_settles_day_or_month(build, out):
    build([pl.DataFrame({"url": ["/0"], "date": ["03/04/2026"]}), ("/1", "04/13/2026")])
    assert lastmods(out) == ["2026-03-04", "2026-04-13"]
    with pytest.raises(UsageError, match=r"03/04/2026 \(row 2\) is ambiguous.*--date-order"):
        build(dated("04/04/2026", "03/04/2026"))
    with pytest.raises(UsageError, match=r"first in 13/04/2026 .* second in 04/13/2026"):
        build(dated("13/04/2026", "04/13/2026"))
    build(dated("03/04/2026"), date_order="dmy")
    assert lastmods(out) == ["2026-04-03"]


def test_a_short_year_that_may_come_first_is_not_guessed(build, out):
    with pytest.raises(UsageError, match=r"26-10-15 \(row 1\) is ambiguous.*--date-order ymd"):
        build(dated("26-10-15", "19/1/03"))
    for with_time in ("26-10-15T10:00:00Z", "03/04/2026T10:00"):
        with pytest.raises(UsageError, match="is ambiguous"):
            build(dated(with_time))
    build(dated("26-10-15", "19/1/3"), date_order="ymd")
    assert lastmods(out) == ["2026-10-15", "2019-01-03"]
    for proof in ("5-10-15", "13-10-2015", "13-10-98"):
        build(dated("26-10-15", proof))
        assert lastmods(out)[0] == "2015-10-26"


def test_a_timezone_keeps_the_time(build, out):
    times = ("2026-01-15 14:30", "2026-07-15 14:30", "2026-03-29 02:30", date(2026, 1, 1))
    build(dated(*times, datetime(2026, 1, 1, 8, tzinfo=UTC)), timezone="Europe/Berlin")
    assert lastmods(out) == [
        "2026-01-15T14:30:00+01:00",
        "2026-07-15T14:30:00+02:00",
        "2026-03-29",
        "2026-01-01",
        "2026-01-01T08:00:00+00:00",
    ]


def test_priorities_and_frequencies(build, out):
    build([("/a", None, "Daily", "0,8"), ("/b", None, "", "50%"), ("/c", None, None, 0.1 + 0.2)])
    assert list(written(out).values()) == [
        {"changefreq": "daily", "priority": "0.8"},
        {"priority": "0.5"},
        {"priority": "0.3"},
    ]


def test_the_site_is_inferred_only_if_there_is_one(build, out):
    assert build([f"{SITE}/a"], base_url=None).url == f"{SITE}/sitemap.xml"
    with pytest.raises(UsageError, match="--base-url"):
        build([f"{SITE}/a", "https://example.org/a"], base_url=None, skip_invalid=True)
    build([f"{SITE}/a", "https://example.org/a"], allow_hosts=["example.org"])
    assert len(written(out)) == 2


def test_paths_under_a_folder(build, out):
    with pytest.raises(InvalidRowsError, match="starts with /"):
        build(["a/b"], base_url=f"{SITE}/maps/")
    build(["a/b", "/c"], base_url=f"{SITE}/docs/maps", site_url=f"{SITE}/docs/")
    assert list(written(out)) == [f"{SITE}/c", f"{SITE}/docs/a/b"]


_TEXT = st.text(max_size=8) | st.text("%#&?/.:aF2 <'\"é", max_size=8)
_VIDEO = st.fixed_dictionaries(
    {"thumbnail_loc": st.just("/t.jpg"), "title": _TEXT, "description": st.just("d")},
    optional={"content_loc": _TEXT.map("/".__add__), "duration": st.integers(0, 9), "tags": _TEXT},
)
_ROW = st.fixed_dictionaries(
    {"loc": _TEXT.map("/".__add__) | _TEXT.map(SITE.__add__)},
    optional={
        "lastmod": st.text("0123-T:Z", max_size=11) | st.datetimes(),
        "priority": _TEXT | st.floats(),
        "images": st.lists(_TEXT.map("/".__add__), max_size=2),
        "videos": _VIDEO,
    },
)


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.lists(_ROW, min_size=15, max_size=30))
def test_whatever_is_accepted_passes_check(build, out, rows):
    result = build(["/valid", *rows], skip_invalid=True, date_order="dmy")
    assert result.urls + result.duplicates + result.invalid == len(rows) + 1
    assert not errors(out, base_url=SITE)
