from unittest import mock

import pytest

import sitemapkit
from sitemapkit.audit.rules import hreflang
from tests.support.server import Reply
from tests.support.xml import entry, index, urlset


def checked(site, *children, **options):
    for number, child in enumerate(children):
        site[f"/{number}.xml"] = child
    site["/robots.txt"] = f"Sitemap: {site / 'sitemap.xml'}"
    site["/sitemap.xml"] = index(*(site / f"{number}.xml" for number in range(len(children))))
    report = sitemapkit.check(site.url, retries=0, **options)
    return [(f.rule, f.sitemap.rpartition("/")[2], f.line) for f in report.findings]


def version(site, own, *others):
    link = '<xhtml:link rel="alternate" hreflang="{}" href="{}"/>'
    return entry(site / own, "".join(link.format(code, site / code) for code in (own, *others)))


@pytest.mark.parametrize("batch_bytes", [1, 10**6])
def test_return_links_are_found_across_files(site, batch_bytes):
    en, de, fr = version(site, "en", "de", "fr"), version(site, "de", "en"), version(site, "fr")
    with (
        mock.patch("sitemapkit.walk.reading.PIECE_BYTES", batch_bytes),
        mock.patch.object(hreflang, "_LINKS_AT_ONCE", 1),
    ):
        assert checked(site, urlset(en), urlset(de, fr)) == [
            ("hreflang-no-return-link", "0.xml", 3)
        ]


def test_an_alternate_that_may_be_in_an_unread_file_is_unknown(site):
    en = urlset(version(site, "en", "de"))
    assert checked(site, en) == [("hreflang-no-return-link", "0.xml", 3)]
    assert checked(site, en, Reply(status=503)) == [("http-error", "1.xml", None)]
    assert checked(site, en, urlset(version(site, "de", "en")), children="0.xml") == []
    assert sitemapkit.check(site / "0.xml").rules == {}


def test_an_entry_that_the_files_end_cut_off_proves_nothing(site):
    whole = urlset(version(site, "de", "en"))
    cut = whole[: whole.rindex("<xhtml:link")]
    assert checked(site, urlset(version(site, "en", "de")), cut) == [("malformed-xml", "1.xml", 3)]


def test_an_alternate_on_another_site_is_not_judged(site):
    link = '<xhtml:link rel="alternate" hreflang="de" href="https://example.de/"/>'
    assert checked(site, urlset(version(site, "en").replace("</url>", link + "</url>"))) == []


def test_the_home_page_is_one_page_with_or_without_its_slash(site):
    links = f'<xhtml:link rel="alternate" hreflang="en" href="{site.url}/"/>'
    links += f'<xhtml:link rel="alternate" hreflang="de" href="{site / "de"}"/>'
    assert checked(site, urlset(entry(site.url, links), entry(site / "de", links))) == []


def test_each_repeat_is_one_finding_of_the_nearest_kind(site):
    page = site / "a"
    assert checked(site, urlset(page, page), urlset(page, page)) == [
        ("duplicate-url", "0.xml", 4),
        ("duplicate-url", "1.xml", 4),
        ("duplicate-across-sitemaps", "1.xml", 3),
    ]


def test_media_may_repeat_a_page_but_a_second_plain_listing_may_not(site):
    image = entry(site / "a", f"<image:image><image:loc>{site / 'a.jpg'}</image:loc></image:image>")
    found = checked(site, urlset(image), urlset(site / "a"), urlset(site / "a"))
    assert found == [("duplicate-across-sitemaps", "2.xml", 3)]


@pytest.mark.parametrize(
    ("said", "page", "stale"),
    [
        ("2026-10-15", "2026-10-15T23:59:00-08:00", False),
        ("2026-10-15T12:00:00Z", "2026-10-15T14:00:00+02:00", False),
        ("2026-10-15T12:00Z", "2026-10-15T12:00:30Z", False),
        ("2026-10-14T20:00:00Z", "2026-10-15", False),
        ("2026-10-15", "2126-01-01", False),
        ("2026-10-15T12:00:00Z", "2026-10-15T12:00:00-02:00", True),
        ("2026-10-13T20:00:00Z", "2026-10-15", True),
        ("2026-09", "2026-10-15", True),
    ],
)
def test_a_stale_index_date(site, said, page, stale):
    site["/sitemap.xml"] = index(entry(site / "a.xml", f"\n<lastmod>{said}</lastmod>", "sitemap"))
    site["/a.xml"] = urlset(entry(site / "a", f"<lastmod>{page}</lastmod>"))
    findings = sitemapkit.check(site / "sitemap.xml").findings
    assert [f.line for f in findings if f.rule == "stale-index-lastmod"] == [4] * stale


def test_the_spelling_of_an_escape_does_not_break_a_pair(site):
    link = '<xhtml:link rel="alternate" hreflang="{}" href="{}"/>'
    fr = entry(site / "%C3%A9", link.format("fr", site / "é") + link.format("en", site / "en"))
    en = entry(site / "en", link.format("fr", site / "%c3%a9") + link.format("en", site / "en"))
    assert checked(site, urlset(fr, en)) == []
