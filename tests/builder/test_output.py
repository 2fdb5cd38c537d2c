"""What is written: valid, complete, and split within the limits."""

import polars as pl
import pytest
from lxml import etree
from usp.tree import sitemap_tree_for_homepage

import sitemapkit
from sitemapkit.api.build import InvalidRowsError
from sitemapkit.protocol import limits
from tests.builder.helpers import SITE, content, entries, errors, listed, pages, written
from tests.support.xml import entry, urlset

RICH = urlset(
    entry(
        f"{SITE}/a?x=1&amp;y=%27",
        "<lastmod>2026-10-15T14:30:00.120+02:00</lastmod><changefreq>daily</changefreq>"
        "<priority>+0.50</priority>"
        f"<image:image><image:loc>{SITE}/z.jpg</image:loc>"
        '<image:title>=1+1 "é" &lt;b&gt; \\ 東京\nline</image:title></image:image>'
        f"<image:image><image:loc>{SITE}/a.jpg</image:loc></image:image>"
        f"<video:video><video:thumbnail_loc>{SITE}/t.jpg</video:thumbnail_loc>"
        "<video:title>T</video:title><video:description>D</video:description>"
        f'<video:player_loc allow_embed="yes">{SITE}/p</video:player_loc>'
        "<video:duration>60</video:duration><video:tag>a</video:tag>"
        "<video:tag>b &amp; c</video:tag>"
        '<video:restriction relationship="deny">CA MX</video:restriction>'
        '<video:price currency="EUR">1.99</video:price><video:price currency="USD">2</video:price>'
        f'<video:uploader info="{SITE}/me">Me</video:uploader>'
        "<video:tvshow><video:show_title>S</video:show_title>"
        "<video:video_type>full</video:video_type></video:tvshow></video:video>"
        "<news:news><news:publication><news:name>N</news:name><news:language>en</news:language>"
        "</news:publication><news:publication_date>2026-10-15</news:publication_date>"
        "<news:title>It's</news:title></news:news>"
        f'<xhtml:link rel="alternate" hreflang="de" href="{SITE}/de?a&amp;b"/>'
        f'<xhtml:link rel="alternate" media="(max-width: 640px)" href="{SITE}/m"/>',
    ),
    entry(f"{SITE}/b", "<lastmod>2026-10</lastmod>"),
    SITE,
)


def table(target):
    return sitemapkit.urls(target).to_polars().drop("sitemap").sort("loc").to_dicts()


@pytest.mark.parametrize("kind", ["xml", "csv", "json", "jsonl", "parquet", "xlsx", "txt"])
def test_every_export_builds_back(build, out, file, tmp_path, kind):
    original = file("rich.xml", RICH)
    if kind != "xml":
        sitemapkit.urls(original).write(tmp_path / f"rich.{kind}")
    build(tmp_path / f"rich.{kind}")
    if kind == "txt":
        assert sorted(written(out)) == sorted(sitemapkit.urls(original))
    else:
        assert table(out) == table(original)
    assert not errors(original)
    assert not errors(out)


def test_a_page_that_overflows_a_cell_builds_back(build, out, tmp_path):
    images = [f"{SITE}/{'x' * 60}{number}.jpg" for number in range(1000)]
    build([{"loc": "/a", "images": images}])
    sitemapkit.urls(out).write(tmp_path / "a.xlsx")
    assert build(tmp_path / "a.xlsx").duplicates
    assert sorted(image["loc"] for image in table(out)[0]["images"]) == sorted(images)


def test_duplicates_merge_in_any_order(build, out):
    article = {"name": "N", "language": "en", "publication_date": "2026-10-15"}
    rows = [
        {"loc": "/é", "lastmod": "2026-10-15T23:00:00+09:00", "priority": 1, "type": "old"},
        {"loc": "/%C3%A9", "lastmod": "2026-10-15T15:00:00Z", "images": "/1.jpg", "type": "new"},
        {"loc": "/é", "images": ["/1.jpg", "/2.jpg"], "news": {**article, "title": "A"}},
        {"loc": "/é", "news": {**article, "title": "B"}},
    ]
    assert build(rows, split_by="type").duplicates == 3
    assert build(rows[::-1], split_by="type").kept == ["sitemap-new.xml", "sitemap.xml"]
    (page,) = table(out)
    assert (page["lastmod"], page["priority"]) == ("2026-10-15T15:00:00Z", "1")
    assert (len(page["images"]), len(page["news"])) == (2, 1)
    with pytest.raises(InvalidRowsError, match="more than 1,000 images"):
        build(["/b", *({"loc": "/a", "image": f"/{n}.jpg"} for n in range(1001))])


def test_the_schemas_accept_it(build, out, shared):
    rows = [("/a&b", "2026-10-15T14:30Z", "Daily", "0,5"), ("/é#a#b", "15.10.2026"), "http://a.co"]
    build(rows, base_url="http://a.co", max_urls=2)
    for path in out.iterdir():
        name = "siteindex.xsd" if path.name == "sitemap.xml" else "sitemap.xsd"
        etree.XMLSchema(file=shared / "xsd" / name).assertValid(etree.parse(path))


def test_another_parser_reads_back_the_input(build, out, site):
    urls = [site / f"p?n={number}&q='%C3%A9'" for number in range(50)]
    build(urls, base_url=site.url, max_urls=10, gzip=True, robots=out / "robots.txt")
    for path in out.iterdir():
        site[f"/{path.name}"] = path.read_bytes()
    tree = sitemap_tree_for_homepage(site.url + "/", use_known_paths=False)
    assert sorted(page.url for page in tree.all_pages()) == sorted(urls)


def test_no_entry_is_dropped_past_50_000(build, out):
    assert len(build(pages(50_000)).children) == 1
    result = build(pages(50_001))
    assert [len(entries(out / c.name)) for c in result.children] == [
        c.entries for c in result.children
    ]
    assert (len(result.children), result.urls) == (2, 50_001)


def test_files_split_by_size_with_the_closing_tag(build, out, monkeypatch):
    rows = [{"loc": url, "alternates": {"de": f"{url}/{'ü&' * 40}"}} for url in pages(40)]
    (whole,) = build(rows).children
    monkeypatch.setattr(limits, "MAX_BYTES", whole.bytes - 1)
    assert len(build(rows).children) == 2
    assert len(written(out)) == 40


def test_files_split_at_1_000_articles(build, out):
    news = {"name": "N", "language": "en", "publication_date": "2026-10-15", "title": "T"}
    assert len(build({"loc": url, "news": news} for url in pages(1_000)).children) == 1
    assert len(build({"loc": url, "news": news} for url in pages(1_001)).children) == 2


def test_the_index_lists_the_real_files(build, out):
    build(["/a", "/b", "None"], base_url=f"{SITE}/x/y", gzip=True, max_urls=2, skip_invalid=True)
    (child,) = entries(out / "sitemap.xml")
    assert child["loc"] == f"{SITE}/x/y/sitemap-pages.xml.gz"
    assert (out / "sitemap-pages.xml.gz").read_bytes()[3:8] == bytes(5)
    assert b"lastmod" not in content(out / "sitemap-pages.xml.gz")


def test_further_indexes(build, out, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 2)
    monkeypatch.setattr(limits, "MAX_INDEXES", 2)
    result = build(pages(5), max_urls=1, robots=out / "robots.txt")
    indexes = ["sitemap.xml", "sitemap.2.xml", "sitemap.3.xml"]
    assert [len(listed(out, name)) for name in indexes] == [2, 2, 1]
    assert "Search Console" in result.warnings[-1]
    assert sorted(sitemapkit.urls(out)) == pages(5)
    assert not build(pages(5), max_urls=1, output=out / "next", previous=out).added
    assert "sitemap.3.xml" in build(pages(1), max_urls=1, robots=out / "robots.txt").removed
    assert (out / "robots.txt").read_text() == f"Sitemap: {SITE}/sitemap.xml\n"


def test_derived_keys(build, out):
    rows = [
        ("/", None),
        ("/de/a", "2026-10-15"),
        {"loc": "/blog/a?b", "lastmod": "2025-01-02", "alternates": {"pt-BR": "/blog/a?b"}},
    ]
    build(rows, split_by="section,lang,year")
    names = ["blog_pt-br_2025", "de_de_2026", "home_none_none"]
    assert list(listed(out)) == [f"sitemap-{name}.xml" for name in names]
    build(rows, split_by=["year", "month"])
    assert list(listed(out)) == [f"sitemap-{n}.xml" for n in ("2025-01", "2026-10", "none")]


def test_names_are_safe_and_distinct(build, out):
    kinds = ["a", "A", "a b", "a-b", "a/b", "a_b", "../..", "東京", "none", None, "x" * 300, "a.2"]
    rows = pl.DataFrame({"loc": pages(len(kinds)), "Page Type": kinds})
    build(rows, split_by="page_type")
    assert len({name.lower() for name in listed(out)}) == len(kinds) == len(written(out))
    assert all(len(name) < 70 and name.isascii() and "%" not in name for name in listed(out))


def test_the_address_of_the_index_stands_for_its_folder(build):
    index = f"{SITE}/maps/sitemap.xml"
    assert build(["/a"], base_url=index).url == index


def test_pages_outside_the_site_are_named(build):
    docs = f"{SITE}/docs/"
    [warning] = build(["/docs", "/docs/a", "/about"], base_url=docs).warnings
    assert warning.startswith(f"1 row outside {docs}, such as {SITE}/about.")
    assert not build(["a/b"], base_url=docs, site_url=docs).warnings


def test_sitemaps_on_a_cdn_pass_once_the_site_is_allowed(build, out):
    build(["/a"], base_url="https://cdn.example.net/maps/", site_url=SITE)
    assert [finding.rule for finding in errors(out)] == ["url-other-site"]
    assert not errors(out, allow_hosts=["example.com"])
