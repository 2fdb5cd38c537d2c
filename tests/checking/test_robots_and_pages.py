import gzip

import pytest

import sitemapkit
from tests.support.server import Reply, redirect
from tests.support.xml import index, urlset


def checked(site, robots, **options):
    site["/robots.txt"] = robots.replace("@", site.url) if isinstance(robots, str) else robots
    site["/sitemap.xml"], site["/a.xml"] = index(site / "a.xml"), urlset(site / "page")
    return sitemapkit.check(site / "sitemap.xml", retries=0, **options)


@pytest.mark.parametrize(
    ("robots", "rules"),
    [
        ("Sitemap: @/sitemap.xml", {}),
        ("Sitemap: @/other.xml", {"not-in-robots": 1}),
        pytest.param("#" * 512_000 + "\nSitemap: @/sitemap.xml", {"not-in-robots": 1}, id="late"),
        ("User-agent: *\nDisallow: /\nSitemap: @/sitemap.xml", {"blocked-by-robots": 3}),
        ("User-agent: *\nDisallow: /*.xml$\nSitemap: @/sitemap.xml", {"blocked-by-robots": 2}),
        (
            "User-agent: *\nDisallow: /\nUser-agent: googlebot\nDisallow:\nSitemap: @/sitemap.xml",
            {},
        ),
        (Reply("User-agent: *\nDisallow: /", 401), {"not-in-robots": 1}),
        (Reply(status=429), {"robots-unreachable": 1}),
        (Reply(status=None), {"robots-unreachable": 1}),
        (redirect("/robots.txt"), {"not-in-robots": 1}),
    ],
)
def test_robots_txt(site, robots, rules):
    assert checked(site, robots).rules == rules


def test_no_page_is_requested_without_the_option(site):
    checked(site, "")
    assert sorted(site.paths) == ["/a.xml", "/robots.txt", "/sitemap.xml"]


def head(html):
    return f"<!doctype html><html><head>{html}</head><body></body></html>"


def in_body(html):
    return head("").replace("<body>", f"<body>{html}")


@pytest.mark.parametrize(
    ("page", "rule"),
    [
        (Reply(headers={"X-Robots-Tag": "noindex"}), "page-noindex"),
        (
            Reply(headers={"X-Robots-Tag": "googlebot: none", "Content-Type": "application/pdf"}),
            "page-noindex",
        ),
        (Reply(headers={"X-Robots-Tag": "bingbot: nofollow, noindex"}), None),
        (
            Reply(headers={"Link": '</a.css>; rel=preload, </other>; rel="canonical"'}),
            "page-not-canonical",
        ),
        (head("<META NAME=Googlebot CONTENT=NOINDEX>"), "page-noindex"),
        (head('<!-- <meta name="robots" content="noindex"> -->'), None),
        (head('<script>"</head>"</script><meta name="robots" content="noindex">'), "page-noindex"),
        (head('<link rel="canonical" href="p%61ge#top">'), None),
        (head('<meta http-equiv="refresh" content="0; url=/new">'), "page-redirect"),
        (in_body('<p>text</p><meta content="noindex"\nname="robots">'), "page-noindex"),
        (in_body("""<script>'<meta name="robots" content="noindex">'</script>"""), None),
        (in_body('<template><meta name="robots" content="noindex"></template>'), None),
        (
            Reply(
                gzip.compress(head("<meta name=robots content=none>").encode()),
                headers={"Content-Encoding": "gzip"},
            ),
            "page-noindex",
        ),
        (in_body("<noscript><p><meta name=robots content=noindex></p></noscript>"), None),
        (in_body('<meta content="robots"><meta http-equiv="refresh" content="0; url=/a">'), None),
        (
            Reply(
                head("<meta name=robots content=none>"),
                headers={"Content-Length": 999, "Connection": "close"},
            ),
            "page-noindex",
        ),
        (Reply(status=500), "page-http-error"),
        (Reply(status=None), "page-http-error"),
    ],
)
def test_what_a_page_says(site, page, rule):
    site["/page"] = page
    report = checked(site, "Sitemap: @/sitemap.xml", pages="all")
    assert [(f.rule, f.value, f.line) for f in report.findings] == [
        (rule, site / "page", 3)
    ] * bool(rule)


def test_an_endless_page_is_read_only_in_part(site):
    def endless(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" + head("<title>Page</title>").encode())
        while not site.closing.is_set():
            handler.wfile.write(b"text " * 10_000)

    site["/page"] = endless
    assert checked(site, "Sitemap: @/sitemap.xml", pages="all").rules == {}


def test_pages_out_of_scope_or_disallowed_are_not_requested(site, new_site):
    other = new_site()
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site["/sitemap.xml"] = urlset(other / "a", site / "private", site / "away", site / "away")
    site["/away"] = redirect(other / "b")
    report = sitemapkit.check(site / "sitemap.xml", pages="all")
    assert (other.requests, report.pages_requested, "/private" in site.paths) == ([], 1, False)


@pytest.mark.parametrize(("count", "shares"), [(2, [1, 0, 1]), (9, [4, 1, 4]), (500, [100, 1, 50])])
def test_a_sample_is_repeatable_and_spread_over_the_children(site, count, shares):
    site.fallback = head("")
    site["/sitemap.xml"] = index(*(site / f"{name}.xml" for name in "abc"))
    for name, size in zip("abc", (100, 1, 50), strict=True):
        site[f"/{name}.xml"] = urlset(*(site / f"{name}/{n}" for n in range(size)))
    runs = []
    for _ in range(2):
        site.requests.clear()
        sitemapkit.check(site / "sitemap.xml", pages=count)
        runs.append(sorted(site.paths))
    assert runs[0] == runs[1]
    assert [sum(path.startswith(f"/{name}/") for path in runs[0]) for name in "abc"] == shares


def test_a_folders_pages_are_its_html_files(tmp_path):
    s = "https://example.com"
    (tmp_path / "sitemap.xml").write_text(urlset(s, f"{s}/about", f"{s}/caf%C3%A9/", f"{s}/gone"))
    (tmp_path / "café").mkdir()
    for name in ("index.html", "about.html"):
        (tmp_path / name).write_text(head(""))
    (tmp_path / "café/index.html").write_text(head('<meta name="robots" content="noindex">'))
    findings = sitemapkit.check(tmp_path, pages="all", ignore="not-in-robots").findings
    assert [(f.rule, f.line) for f in findings] == [("page-http-error", 6), ("page-noindex", 5)]
