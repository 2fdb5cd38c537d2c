"""`index`."""

import gzip

import pytest

import sitemapkit
from sitemapkit import UsageError
from tests.builder.helpers import SITE, entries, errors
from tests.support.server import Reply, redirect
from tests.support.xml import entry, index, urlset


def dated(url, date):
    return entry(url, f"<lastmod>{date}</lastmod>", "sitemap")


@pytest.fixture
def nested(site):
    names = ("nested.xml", "gone.xml", "old.xml", "b.xml")
    site["/sitemap.xml"] = index(*(site / name for name in names))
    site["/nested.xml"] = index(
        dated(site / "a.xml?p=1&amp;q=2", "2026-10-15"), site / "b.xml", "/x.xml"
    )
    site["/gone.xml"] = Reply(status=410)
    site["/old.xml"] = redirect("/new.xml")
    for path in ("a.xml?p=1&q=2", "b.xml", "new.xml"):
        site[f"/{path}"] = urlset(site / "page")
    return site


def test_a_nested_index_is_flattened(nested, cli, tmp_path):
    done = cli("index", nested / "sitemap.xml", "-o", "flat.xml")
    assert done.returncode == 0
    assert entries(tmp_path / "flat.xml") == [
        {"loc": nested / "a.xml?p=1&q=2", "lastmod": "2026-10-15"},
        {"loc": nested / "new.xml"},
        {"loc": nested / "b.xml"},
    ]
    for remark in ("gone.xml: HTTP 410", "x.xml: HTTP 404", "b.xml: a duplicate"):
        assert remark in done.stderr


@pytest.mark.parametrize("answer", [Reply(status=503), Reply(status=None), Reply(status=403)])
def test_another_failure_stops_it(nested, tmp_path, answer):
    nested["/b.xml"] = answer
    with pytest.raises(UsageError, match=r"b\.xml"):
        sitemapkit.index(nested / "sitemap.xml", output=tmp_path / "flat.xml", retries=0)
    assert not list(tmp_path.iterdir())


def test_a_missing_target_is_no_dead_child(site):
    with pytest.raises(UsageError, match="404"):
        sitemapkit.index(site / "sitemap.xml")


def test_a_folder(file, tmp_path):
    page = urlset(f"{SITE}/a b/1".replace(" ", "%20"))
    file("www/posts.xml", page)
    file("www/posts.xml.gz", gzip.compress(page.encode()))
    file("www/a b/more.xml.gz", gzip.compress(page.encode()))
    file("www/browserconfig.xml", "<browserconfig/>")
    file("www/feed.xml", f"<rss><channel><item><link>{SITE}/</link></item></channel></rss>")
    file("www/old.xml", index(dated(f"{SITE}/posts.xml", "2026-10-15"), f"{SITE}/lost.xml"))
    folder, output = tmp_path / "www", tmp_path / "www/sitemap.xml"
    for _ in range(2):
        result = sitemapkit.index(folder, base_url=SITE, output=output)
        assert result.children == {
            f"{SITE}/posts.xml": "2026-10-15",
            f"{SITE}/a%20b/more.xml.gz": None,
        }
        assert [reason for _, reason in result.dropped] == [
            "not in the folder",
            "a compressed copy",
        ]
    assert not errors(folder)
    with pytest.raises(UsageError, match="--force"):
        sitemapkit.index(folder, base_url=SITE, output=folder / "old.xml")
    with pytest.raises(UsageError, match="would lose"):
        sitemapkit.index(folder, base_url=SITE, output=folder / "posts.xml", force=True)
    file("www/cut.xml", page[:-30])
    with pytest.raises(UsageError, match=r"cut\.xml"):
        sitemapkit.index(folder, base_url=SITE)


def test_a_rerun_keeps_the_dates_of_unchanged_children(file, tmp_path):
    urls = [f"{SITE}/{name}.xml" for name in "ab"]
    for name in "ab":
        file(f"www/{name}.xml", urlset(f"{SITE}/{name}"))
    output = file("www/sitemap.xml", index(*(dated(url, "2026-10-15") for url in urls)))
    sitemapkit.index(tmp_path / "www", output=output, force=True)
    first = output.read_bytes()
    assert first.count(b"2026-10-15") == 2
    sitemapkit.index(tmp_path / "www", output=output)
    assert output.read_bytes() == first
    assert not errors(tmp_path / "www")
    file("www/b.xml", urlset(f"{SITE}/new"))
    result = sitemapkit.index(tmp_path / "www", output=output)
    assert result.children == {urls[0]: "2026-10-15", urls[1]: None}
