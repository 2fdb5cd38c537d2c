import csv
import io
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sitemapkit
from sitemapkit.compare import comparison, sieve
from tests.support.server import Reply
from tests.support.xml import entry, index, urlset

DOWN = Reply("busy", 503)
IMAGE = "<image:image><image:loc>https://e.com/{}.jpg</image:loc></image:image>"


def dated(loc, lastmod, tag="url"):
    return entry(loc, f"<lastmod>{lastmod}</lastmod>", tag)


def publish(site, lastmod="2026-01-01", **children):
    """Each child is an answer, or its pages as `name` or `name@lastmod`."""
    site["/sitemap.xml"] = index(*(dated(site / f"{n}.xml", lastmod, "sitemap") for n in children))
    for name, pages in children.items():
        if isinstance(pages, str) and "<" not in pages:
            parts = (page.partition("@") for page in pages.split())
            pages = urlset(*(dated(site / p, day or "2026-01-01") for p, _, day in parts))
        site[f"/{name}.xml"] = pages
    return site / "sitemap.xml"


@pytest.fixture
def snap(site, tmp_path):
    def save(filters=None, **children):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet"
        sitemapkit.urls(publish(site, **children), retries=0, **filters or {}).write(path)
        return path

    return save


def verdicts(old, new, **options):
    with sitemapkit.diff(old, new, retries=0, **options) as result:
        rows = result.to_polars()["loc", "change"].iter_rows()
        return {loc.rpartition("/")[2]: change for loc, change in rows}


def test_added_removed_changed_and_moved(site, snap):
    old = snap(a="same gone moved edited", b="other")
    result = sitemapkit.diff(old, publish(site, a="same edited@2026-02-02", b="other moved new"))
    columns = ("change", "loc", "old_lastmod", "new_lastmod", "fields")
    assert result.to_polars()[columns].rows() == [
        ("changed", site / "edited", "2026-01-01", "2026-02-02", "lastmod"),
        ("removed", site / "gone", "2026-01-01", None, None),
        ("added", site / "new", None, "2026-01-01", None),
    ]
    assert (result.ok, result.old_pages, result.new_pages) == (True, 5, 5)
    assert result.by_child().rows() == [(site / "a.xml", 0, 1, 1, 0), (site / "b.xml", 1, 0, 0, 0)]


@pytest.mark.parametrize(
    ("tag", "old", "new", "changed"),
    [
        ("lastmod", "2026-01-01T12:00:00Z", "2026-01-01T13:00+01:00", False),
        ("lastmod", "2026-01-01T12:00:00.000Z", "2026-01-01T12:00:00+00:00", False),
        ("lastmod", "2026-01-01", "2026-01-01T00:00:00Z", False),
        ("lastmod", "2026-01-01T12:00:00Z", "2026-01-01T12:00:00+01:00", True),
        ("lastmod", "yesterday", "today", True),
        ("priority", "0.5", "0.50", False),
        ("priority", "1", "1.0", False),
        ("priority", "0.5", "0.6", True),
        ("changefreq", "Daily", "daily", False),
        ("changefreq", "daily", "weekly", True),
    ],
)
def test_spelling_is_no_change(tag, old, new, changed):
    sides = (urlset(entry("https://e.com/p", f"<{tag}>{v}</{tag}>")).encode() for v in (old, new))
    assert verdicts(*sides) == ({"p": "changed"} if changed else {})


def test_extensions_are_compared_as_sets_over_all_of_a_pages_listings():
    def side(*listings):
        pages = (entry("https://e.com/p", "".join(map(IMAGE.format, names))) for names in listings)
        return urlset(*pages).encode()

    assert verdicts(side("ab"), side("ba")) == {}
    assert verdicts(side("ab"), side("", "a", "b")) == {}
    row = sitemapkit.diff(side("a"), side("a", "b")).to_polars().row(0, named=True)
    assert (row["change"], row["fields"], len(row["new_images"])) == ("changed", "images", 2)
    assert verdicts(side("a"), side("")) == {"p": "changed"}


def test_a_news_date_spelled_differently_is_no_change():
    news = "<news:news><news:publication_date>{}</news:publication_date></news:news>"
    noon, same, later = (
        urlset(entry("https://e.com/p", news.format(f"2026-01-01T{time}"))).encode()
        for time in ("12:00:00Z", "13:00:00+01:00", "13:00:00Z")
    )
    assert (verdicts(noon, same), verdicts(noon, later)) == ({}, {"p": "changed"})


@pytest.mark.parametrize("fault", ["503", "404", "html", "cut"])
def test_an_unread_child_makes_absences_unknown_on_either_side(site, snap, fault):
    whole = urlset(site / "b1", site / "b2")
    answer = {
        "503": DOWN,
        "404": Reply("", 404),
        "html": "<html><body>Sorry</body></html>",
        "cut": whole[: whole.index("b2")],
    }[fault]
    good, bad = snap(a="kept left", b=whole), snap(a="kept@2026-05-05 new", b=answer)
    lost = {"b2": "unknown", "left": "unknown"} | ({} if fault == "cut" else {"b1": "unknown"})
    assert verdicts(good, bad) == {"kept": "changed", "new": "added", **lost}
    assert verdicts(bad, good) == {"kept": "changed", "new": "removed", **lost}
    assert not sitemapkit.diff(good, bad).ok
    assert not sitemapkit.diff(bad, good).ok


def test_a_failed_index_or_a_foreign_child_removes_nothing(site, snap):
    old = snap(a="p q")
    site["/sitemap.xml"] = DOWN
    assert verdicts(old, site / "sitemap.xml") == {"p": "unknown", "q": "unknown"}
    site["/sitemap.xml"] = index("http://127.0.0.2:1/a.xml")
    assert verdicts(old, site / "sitemap.xml") == {"p": "unknown", "q": "unknown"}


def test_a_usual_address_that_is_down_counts_if_it_held_a_sitemap(site, tmp_path):
    site["/sitemap.xml"], site["/sitemap.txt"] = urlset(site / "p"), site / "q"
    site["/wp-sitemap.xml"] = DOWN
    sitemapkit.urls(site.url, retries=0).write(old := tmp_path / "old.parquet")
    assert sitemapkit.diff(old, site.url, retries=0).ok
    site["/sitemap.xml"] = DOWN
    result = sitemapkit.diff(old, site.url, retries=0)
    assert (result.ok, result.counts["removed"], result.counts["unknown"]) == (False, 0, 1)


def test_a_page_whose_first_listing_was_not_read_has_not_changed(snap):
    old, new = snap(a="p", b="p@2025-01-01"), snap(a=DOWN, b="p@2025-01-01")
    assert verdicts(old, new) == verdicts(new, old) == {"p": "unknown"}


@pytest.mark.parametrize(
    ("filters", "gone"),
    [
        ({"include": "/in"}, "removed"),
        ({"exclude": "/out"}, "removed"),
        ({"since": "2026-01-01"}, "unknown"),
        ({"children": "a.xml"}, "unknown"),
    ],
)
def test_a_filter_on_one_side(snap, filters, gone):
    whole = snap(a="in in-gone", b="out@2020-01-01")
    filtered = snap(filters, a="in in-new", b="out@2020-01-01")
    assert verdicts(whole, filtered) == {"out": "unknown", "in-gone": gone, "in-new": "added"}
    back = gone.replace("removed", "added")
    assert verdicts(filtered, whole) == {"out": "unknown", "in-gone": back, "in-new": "removed"}
    assert sitemapkit.diff(whole, filtered).ok


def test_no_follow_on_one_side_or_on_both(snap):
    listed, pages = snap({"follow": False}, a="p"), snap(a="p")
    assert verdicts(listed, pages) == verdicts(pages, listed)
    assert verdicts(listed, pages) == {"a.xml": "unknown", "p": "unknown"}
    assert verdicts(listed, snap({"follow": False}, b="p")) == {
        "a.xml": "removed",
        "b.xml": "added",
    }


@pytest.mark.parametrize("narrowing", [{"children": "a.xml"}, {"include": "/a"}, {"exclude": "/b"}])
def test_filters_of_diff_apply_to_snapshots_too(site, snap, narrowing):
    old, new = snap(a="a1 a2", b="b1 b2"), snap(a="a1", b="b3")
    for side in (new, site / "sitemap.xml"):
        assert verdicts(old, side, **narrowing) == {"a2": "removed"}
        assert sitemapkit.diff(old, side, **narrowing).old_pages == 2


def test_a_child_that_changed_under_the_same_lastmod_is_flagged(site, snap):
    old = snap(a="p", b="q", c="r", d="s", e="t")
    changed = {"a": "p@2026-03-03", "b": "q", "c": "s", "d": "r", "e": "t u"}
    result = sitemapkit.diff(old, snap(lastmod="2026-01-01T00:00:00Z", **changed))
    assert [file.url for file in result.stale] == [site / f"{name}.xml" for name in "acde"]
    assert "index lastmod did not" in str(result)
    assert sitemapkit.diff(old, snap(lastmod="2026-03-03", **changed)).stale == []


def test_dropping_a_repeat_does_not_flag_the_other_child(site, snap):
    result = sitemapkit.diff(snap(a="p q", b="p"), snap(a="q", b="p"))
    assert [file.url for file in result.stale] == [site / "a.xml"]


def test_sections():
    pages = ("https://e.com", "https://e.com/x", "https://e.com/blog/", "https://e.com/blog/a/b?c/")
    result = sitemapkit.diff(urlset().encode(), urlset(*pages).encode())
    assert result.by_section()["section", "added"].rows() == [
        ("https://e.com/", 2),
        ("https://e.com/blog/", 2),
    ]


@pytest.mark.parametrize(
    ("limit", "code"), [("1", 1), ("2", 0), ("49.9%", 1), ("50%", 0), ("x", 2)]
)
def test_max_removed_is_of_the_old_side(cli, snap, limit, code):
    done = cli("diff", snap(a="a b c d"), snap(a="a b e f g h i j"), "--max-removed", limit)
    assert done.returncode == code
    assert ("TOO MANY REMOVED" in done.stdout) == (code == 1)


def test_formats_and_exit_codes(cli, site, snap, tmp_path):
    old, new = snap(a="p q"), snap(a="p r")
    done = cli("diff", old, new, "--format", "csv")
    rows = [(row["change"], row["loc"]) for row in csv.DictReader(io.StringIO(done.stdout))]
    assert (done.returncode, rows) == (0, [("removed", site / "q"), ("added", site / "r")])
    done = cli("diff", old, snap(a="p", b=DOWN), "-o", "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text())["change"] == "unknown"
    assert done.returncode == 1
    assert "b.xml  failed: HTTP 503" in done.stderr


def test_text_from_a_sitemap_cannot_drive_the_terminal():
    new = urlset(dated("https://e.com/\u202ep", "\u009b2J")).encode()
    text = str(sitemapkit.diff(urlset("https://e.com/\u202ep").encode(), new))
    assert "1 changed" in text
    assert "\u202e" not in text and "\x9b" not in text


def test_a_snapshot_says_what_was_read_and_holds_no_secret(site, tmp_path):
    url = publish(site, a="p", b=DOWN).replace("//", "//me:hunter2@")
    path = tmp_path / "s.parquet"
    sitemapkit.urls(url, headers={"X-Key": "sesame"}, exclude="x", retries=0).write(path)
    record = json.loads(pl.read_parquet_metadata(path)["sitemapkit.snapshot"])
    assert (record["version"], record["complete"]) == (1, False)
    assert record["filters"]["exclude"] == ["x"]
    assert [file["status"] for file in record["sitemaps"]] == ["read", "read", "failed"]
    stored = path.read_bytes() + pl.read_parquet(path).write_json().encode()
    assert b"hunter2" not in stored and b"sesame" not in stored


def test_version_1_as_documented_stays_readable(tmp_path):
    file = {"url": "s.xml", "parent": None, "kind": "urlset", "status": "read", "skip": None}
    filters = {"include": ["/in"], "exclude": [], "since": None, "undated": True}
    record = {
        "version": 1,
        "complete": True,
        "sites": [],
        "filters": filters | {"children": [], "follow": True},
        "rows": 1,
        "pages": 1,
        "extensions": [],
        "sitemaps": [file | {"cause": None, "lastmod": None, "entries": 1}],
    }
    columns = dict.fromkeys(("loc", "lastmod", "changefreq", "priority", "sitemap"), pl.String)
    pl.DataFrame([{"loc": "https://e.com/in", "sitemap": "s.xml"}], columns).write_parquet(
        path := tmp_path / "v1.parquet", metadata={"sitemapkit.snapshot": json.dumps(record)}
    )
    assert verdicts(path, urlset("https://e.com/x").encode()) == {"in": "removed", "x": "unknown"}


def test_what_is_no_snapshot_is_refused(snap, tmp_path):
    good = snap(a="p q")
    rows, metadata = pl.read_parquet(good), pl.read_parquet_metadata(good)
    own = {"sitemapkit.snapshot": metadata["sitemapkit.snapshot"]}
    rows.write_parquet(tmp_path / "plain.parquet")
    rows[:1].write_parquet(tmp_path / "edited.parquet", metadata=own)
    rows.drop("lastmod").write_parquet(tmp_path / "narrow.parquet", metadata=own)
    rows.write_parquet(
        tmp_path / "later.parquet", metadata={"sitemapkit.snapshot": '{"version":2}'}
    )
    (tmp_path / "cut.parquet").write_bytes(good.read_bytes()[:-20])
    (tmp_path / "holed.parquet").write_bytes(b"PAR1" + b"\xff" * 200 + good.read_bytes()[204:])
    rows[:, :1].write_csv(tmp_path / "export.csv")
    for name, message in {
        "plain.parquet": "is no snapshot",
        "edited.parquet": "has been edited",
        "narrow.parquet": "damaged",
        "later.parquet": "upgrade",
        "cut.parquet": "damaged",
        "holed.parquet": "damaged",
        "export.csv": "Save a snapshot",
        "absent.parquet": "No such file",
    }.items():
        with pytest.raises(sitemapkit.UsageError, match=message):
            sitemapkit.diff(good, tmp_path / name)


listings = st.lists(
    st.tuples(
        st.integers(0, 30), st.sampled_from([2025, 2026]), st.sampled_from(["", "", "a", "b"])
    ),
    max_size=40,
)


@settings(max_examples=40)
@given(listings, listings, listings)
def test_any_window_and_part_size_gives_the_plain_answer(common, only_old, only_new):
    def model(rows):
        pages = {}
        for number, year, image in rows:
            pages.setdefault(str(number), (year, set()))[1].update(image)
        return pages

    def xml(rows):
        fields = (f"<lastmod>{y}</lastmod>{image and IMAGE.format(image)}" for _, y, image in rows)
        locs = (f"https://e.com/{row[0]}" for row in rows)
        return urlset(*map(entry, locs, fields)).encode()

    old, new = only_old[:9] + common, common + only_new[:9]
    before, after = model(old), model(new)
    expected = {
        page: "added" if page not in before else "removed" if page not in after else "changed"
        for page in sorted(before.keys() | after.keys())
        if before.get(page) != after.get(page)
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_WINDOW_ROWS", "_EXTENDED_WINDOW_ROWS"):
            patch.setattr(sieve, name, 6)
        for name in ("_PART_ROWS", "_EXTENDED_PART_ROWS"):
            patch.setattr(comparison, name, 10)
        result = sitemapkit.diff(xml(old), xml(new))
    rows = result.to_polars()["loc", "change"].iter_rows()
    assert [(loc.rpartition("/")[2], change) for loc, change in rows] == list(expected.items())
    assert (result.old_pages, result.new_pages) == (len(before), len(after))


def test_a_text_list_has_no_values_to_differ(site, tmp_path):
    sitemapkit.urls(publish(site, a="same gone")).write(listed := tmp_path / "before.txt")
    live = publish(site, a="same new")
    assert verdicts(listed, live) == {"gone": "removed", "new": "added"}
    assert verdicts(live, listed) == {"gone": "added", "new": "removed"}


def test_a_side_may_be_several_targets(site, snap):
    old = snap(a="p", b="q")
    publish(site, a="p", b="r")
    assert verdicts(old, [site / "a.xml", site / "b.xml"]) == {"q": "removed", "r": "added"}
    site.requests.clear()
    for side in ([], [old, site / "a.xml"], sitemapkit.urls(site / "a.xml"), None):
        with pytest.raises(sitemapkit.UsageError, match="side"):
            sitemapkit.diff(old, side)
    assert not site.requests


@pytest.mark.parametrize(("had", "change"), [("news.xml", "unknown"), ("sitemap.xml", "removed")])
def test_a_refused_robots_txt_counts_if_an_entry_point_is_lacking(site, tmp_path, had, change):
    site["/robots.txt"], site[f"/{had}"] = f"Sitemap: {site / had}", urlset(site / "p", site / "q")
    sitemapkit.urls(site.url).write(old := tmp_path / "old.parquet")
    site["/robots.txt"], site["/sitemap.xml"] = Reply("Forbidden", 403), urlset(site / "p")
    assert verdicts(old, site.url) == {"q": change}


def test_a_mistyped_children_pattern_does_not_pass_the_gate(snap):
    old, new = snap(posts="p q"), snap(posts="p")
    with pytest.raises(sitemapkit.UsageError, match="--children"):
        sitemapkit.diff(old, new, children="psots", max_removed=0)
    assert not sitemapkit.diff(old, new, children="posts", max_removed=0).ok


def test_children_also_narrows_the_sitemaps_that_robots_txt_names(site, tmp_path):
    site["/robots.txt"] = f"Sitemap: {site / 'posts.xml'}\nSitemap: {site / 'pages.xml'}"
    publish(site, posts="p q", pages="r s")
    sitemapkit.urls(site.url).write(old := tmp_path / "old.parquet")
    publish(site, posts="p", pages="r")
    sitemapkit.urls(site.url).write(new := tmp_path / "new.parquet")
    for side in (site.url, new):
        assert verdicts(old, side, children="posts") == {"q": "removed"}
    lone = urlset(dated(site / "p", "2026-01-01"), site / "q").encode()
    assert verdicts(lone, new, children="posts") == {"q": "removed"}
