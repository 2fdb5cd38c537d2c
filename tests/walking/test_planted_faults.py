"""One site with every fault that hides in children."""

import json

import pytest

from tests.support.server import Reply, redirect
from tests.support.xml import NS, entry, index, urlset


@pytest.fixture
def planted(site, new_site):
    other = new_site()

    def page(name):
        return site / f"maps/{name}"

    children = {
        "html.xml": "<!DOCTYPE html><html><body>Sorry</body></html>",
        "moved.xml": redirect("/maps/new.xml"),
        "nested.xml": index(page("deep.xml"), page("index.xml")),
        "relative.xml": urlset("/maps/relative"),
        "dates.xml": urlset(
            entry(page("day-first"), "<lastmod>15/10/2026</lastmod>"),
            entry(page("no-zone"), "<lastmod>2026-10-15T14:30:00</lastmod>"),
        ),
        "again.xml": urlset(page("no-zone")),
        "cut.xml": urlset(page("whole"), page("half-of-this"))[:-25],
        "ampersand.xml": urlset(page("q?a=1&b=2")),
        "spaced.xml": "\n" + urlset(page("spaced")),
        "namespace.xml": urlset(page("namespace")).replace(NS, NS + "/"),
        "big.xml": urlset(*(page(n) for n in range(50_001))),
    }
    for name, answer in children.items():
        site[f"/maps/{name}"] = answer
    site["/maps/new.xml"] = urlset(page("moved"))
    site["/maps/deep.xml"] = urlset(page("deep"))
    site["/above.xml"] = urlset(page("above"))
    site["/robots.txt"] = Reply(f"Sitemap: {page('index.xml')}")
    site["/maps/index.xml"] = index(
        entry(page("gone.xml"), "<changefreq>daily</changefreq>", "sitemap"),
        other / "elsewhere.xml",
        site / "above.xml",
        *map(page, children),
    )
    names = ["above", "moved", "deep", "relative", "day-first", "no-zone", "whole", "q?a=1&b=2"]
    return other, [page(name) for name in (*names, "spaced", "namespace", *range(50_001))]


def test_each_fault_is_named_once_at_its_place(site, planted, cli):
    done = cli("check", site / "maps/index.xml", "--format", "json")
    report = json.loads(done.stdout)
    found = {(f["rule"], f["sitemap"].rpartition("/")[2], f["line"]) for f in report["findings"]}
    assert found == {
        ("http-error", "gone.xml", None),
        ("page-tag-in-index", "index.xml", 3),
        ("child-other-site", "index.xml", 4),
        ("child-outside-directory", "index.xml", 5),
        ("html-response", "html.xml", None),
        ("redirect", "moved.xml", None),
        ("nested-index", "index.xml", 8),
        ("index-cycle", "nested.xml", 4),
        ("relative-url", "relative.xml", 3),
        ("invalid-lastmod", "dates.xml", 3),
        ("invalid-lastmod", "dates.xml", 4),
        ("duplicate-across-sitemaps", "again.xml", 3),
        ("malformed-xml", "cut.xml", 4),
        ("malformed-xml", "ampersand.xml", 3),
        ("leading-whitespace", "spaced.xml", 1),
        ("wrong-namespace", "namespace.xml", 2),
        ("too-many-entries", "big.xml", None),
    }
    assert len(report["findings"]) == len(found)
    assert (done.returncode, report["verdict"], report["complete"]) == (1, "fail", False)
    assert report["counts"]["urls"] == len(planted[1])
    duplicate = next(f for f in report["findings"] if f["rule"] == "duplicate-across-sitemaps")
    assert "dates.xml" in duplicate["message"] and "again.xml" in duplicate["message"]


def test_no_recoverable_url_is_lost_and_each_address_is_requested_once(site, planted, cli):
    other, expected = planted
    done = cli("urls", site / "maps/index.xml")
    assert done.stdout.splitlines() == expected
    assert done.returncode == 1
    assert "gone.xml: failed: HTTP 404" in done.stderr
    assert other.requests == []
    assert len(site.paths) == len(set(site.paths))
