"""Sites in the manner of real generators. `@` stands for the site's origin."""

from datetime import UTC, datetime

import pytest

import sitemapkit
from sitemapkit.protocol.vocabulary import NAMESPACES
from tests.support.server import Reply, redirect

XML = '<?xml version="1.0" encoding="UTF-8"?>'
XSL = XML + '<?xml-stylesheet type="text/xsl" href="//example.com/main-sitemap.xsl"?>\n'
NS = f'xmlns="{NAMESPACES[""]}"'
IMAGE, VIDEO, NEWS, XHTML = (
    f'xmlns:{p}="{NAMESPACES[p]}"' for p in ("image", "video", "news", "xhtml")
)
MOBILE, CONTENT = (
    f'xmlns:{p}="http://www.google.com/schemas/sitemap-{p}/1.0"' for p in ("mobile", "content")
)
XSI = (
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    f'xsi:schemaLocation="{NAMESPACES[""]} {NAMESPACES[""]}/sitemap.xsd"'
)
DATE = "<lastmod>2026-10-15T14:30:00+00:00</lastmod>"
PHOTO = (
    "<image:image><image:loc>https://cdn.example.net/a.jpg?v=1</image:loc>"
    "<image:title><![CDATA[Tea & cake]]></image:title><image:caption/></image:image>"
)


def index(*paths, date="", head=XML, attributes="", inside=""):
    entries = "".join(f"<sitemap><loc>@{path}</loc>{date}</sitemap>" for path in paths)
    return f"{head}<sitemapindex {NS}{attributes}>{inside}{entries}</sitemapindex>"


def urlset(*entries, head=XML, attributes="", tail=""):
    body = "".join(f"<url><loc>@{path}</loc>{fields}</url>" for path, fields in entries)
    return f"{head}<urlset {NS} {attributes}>{body}</urlset>{tail}"


def links(**paths):
    return "".join(
        f'<xhtml:link\n rel="alternate"\n hreflang="{c}"\n href="@{p}"\n/>'
        for c, p in paths.items()
    )


YOAST_VIDEO = (
    "<video:video><video:title><![CDATA[Tea]]></video:title>"
    "<video:publication_date>2026-10-15T14:30:00+00:00</video:publication_date>"
    "<video:description><![CDATA[How]]></video:description>"
    "<video:player_loc>https://www.youtube.com/embed/x</video:player_loc>"
    "<video:thumbnail_loc>@/a.jpg</video:thumbnail_loc><video:width>640</video:width>"
    "<video:height>360</video:height><video:family_friendly>yes</video:family_friendly>"
    "<video:uploader info='@/author/ed/'>Editor</video:uploader></video:video>"
)
YOAST_NEWS = (
    "<news:news><news:publication><news:name><![CDATA[Daily]]></news:name>"
    "<news:language>en</news:language></news:publication>"
    f"<news:publication_date>{datetime.now(UTC).isoformat()}</news:publication_date>"
    "<news:title><![CDATA[Tea]]></news:title></news:news>"
)
PAGE_MAP = (
    '<PageMap xmlns="http://www.google.com/schemas/sitemap-pagemap/1.0">'
    '<DataObject type="thumbnail"><Attribute name="name" value="Tea"/></DataObject></PageMap>'
)
BOTH = links(en="/tea/", de="/de/tea/")

# Each: the target, the files, and every error or warning that is due.
GENERATORS = {
    "WordPress": (
        "/",
        {
            "/robots.txt": "User-agent: *\nDisallow: /wp-admin/\nSitemap: @/wp-sitemap.xml",
            "/wp-sitemap.xml": index(
                "/wp-sitemap-posts-post-1.xml", "/?sitemap=users&amp;paged=1", head=XSL
            ),
            "/wp-sitemap-posts-post-1.xml": urlset(("/hello/", DATE), ("/?p=2", ""), head=XSL),
            "/?sitemap=users&paged=1": urlset(("/?author=1", ""), head=XSL),
        },
        set(),
    ),
    "Yoast": (
        "/",
        {
            "/sitemap.xml": redirect("/sitemap_index.xml"),
            "/sitemap_index.xml": index(
                "/post-sitemap.xml",
                "/tag-sitemap.xml",
                "/video-sitemap.xml",
                "/news-sitemap.xml",
                date=DATE,
                head=XSL,
            ),
            "/post-sitemap.xml": urlset(
                ("/tea/", DATE + PHOTO),
                head=XSL,
                attributes=f"{XSI} {IMAGE}",
                tail="\n<!-- generated -->",
            ),
            "/tag-sitemap.xml": urlset(head=XSL, attributes=XSI),
            "/video-sitemap.xml": urlset(("/tea/", YOAST_VIDEO), head=XSL, attributes=VIDEO),
            "/news-sitemap.xml": urlset(("/tea/", YOAST_NEWS), head=XSL, attributes=NEWS),
        },
        {"empty-sitemap", "not-in-robots"},
    ),
    "Rank Math": (
        "/",
        {
            "/robots.txt": "Sitemap: @/sitemap_index.xml",
            "/sitemap_index.xml": index(
                "/?sitemap=post&amp;sitemap_n=2", "/local-sitemap.xml", date=DATE, head=XSL
            ),
            "/?sitemap=post&sitemap_n=2": urlset(
                ("/tea/", DATE), head=XSL, attributes=XSI, tail="<!-- cached -->"
            ),
            "/local-sitemap.xml": urlset(("/locations.kml", DATE), head=XSL),
        },
        set(),
    ),
    "Shopify": (
        "/",
        {
            "/robots.txt": "User-agent: *\nDisallow: /*/cart\nSitemap: @/sitemap.xml",
            "/sitemap.xml": index(
                "/sitemap_products_1.xml?from=1&amp;to=9",
                "/en-ca/sitemap_products_1.xml?from=1&amp;to=9",
                "/sitemap_agentic_discovery.xml",
                inside="<!-- kept current -->",
            ),
            "/sitemap_products_1.xml?from=1&to=9": urlset(
                ("/", "<changefreq>daily</changefreq>"),
                ("/products/tea", DATE + PHOTO),
                attributes=IMAGE,
            ),
            "/en-ca/sitemap_products_1.xml?from=1&to=9": urlset(
                ("/en-ca", ""), ("/en-ca/products/tea", PHOTO), attributes=IMAGE
            ),
            "/sitemap_agentic_discovery.xml": urlset(("/agents.md", "")),
        },
        set(),
    ),
    "Wix": (
        "/",
        {
            "/robots.txt": "Sitemap: @/sitemap.xml",
            "/sitemap.xml": index(
                "/pages-sitemap.xml",
                date="<lastmod>2026-10-15</lastmod>",
                attributes=' generatedBy="WIX"',
            ),
            "/pages-sitemap.xml": urlset(
                ("", "<lastmod>2026-10-15</lastmod>"), attributes='generatedBy="WIX"'
            ),
        },
        set(),
    ),
    "Hugo": (
        "/sitemap.xml",
        {
            "/sitemap.xml": index(
                "/en/sitemap.xml",
                "/de/sitemap.xml",
                date=DATE,
                head=XML.replace("?>", ' standalone="yes"?>'),
            ),
            "/en/sitemap.xml": urlset(("/tea/", DATE + BOTH), attributes=XHTML),
            "/de/sitemap.xml": urlset(("/de/tea/", BOTH), attributes=XHTML),
        },
        {"url-outside-directory", "not-in-robots"},
    ),
    "Hugo, listing itself": (
        "/sitemap.xml",
        {"/sitemap.xml": index("/sitemap.xml")},
        {"index-cycle", "not-in-robots"},
    ),
    "Next.js": (
        "/shop/sitemap/0.xml",
        {
            "/robots.txt": "Sitemap: @/shop/sitemap/0.xml",
            "/shop/sitemap/0.xml": urlset(
                (
                    "/tea/",
                    links(en="/tea/")
                    + PHOTO
                    + YOAST_VIDEO
                    + "<lastmod>2026-10-15T14:30:00.123Z</lastmod><priority>1</priority>",
                ),
                attributes=f"{IMAGE} {VIDEO} {XHTML}",
            ),
        },
        {"url-outside-directory"},
    ),
    "Next.js, with an ampersand": (
        "/",
        {"/sitemap.xml": urlset(("/?a=1&b=2", ""))},
        {"malformed-xml", "not-in-robots"},
    ),
    "next-sitemap": (
        "/",
        {
            "/robots.txt": "User-agent: *\nAllow: /\nHost: @\nSitemap: @/sitemap.xml",
            "/sitemap.xml": index("/sitemap-0.xml"),
            "/sitemap-0.xml": urlset(
                ("", DATE),
                attributes=f"{NEWS} {XHTML} {MOBILE} {IMAGE} {VIDEO}",
            ),
        },
        set(),
    ),
    "Drupal": (
        "/sitemap.xml",
        {
            "/robots.txt": "Sitemap: @/sitemap.xml",
            "/sitemap.xml": index(
                "/sitemap.xml?page=1",
                "/sitemap.xml?page=2",
                date=DATE,
                head=XSL + "<!-- generated -->",
            ),
            "/sitemap.xml?page=1": urlset(
                ("/tea/", BOTH + DATE + PHOTO), head=XSL, attributes=f"{XHTML} {IMAGE}"
            ),
            "/sitemap.xml?page=2": urlset(("/de/tea/", BOTH + DATE), head=XSL, attributes=XHTML),
        },
        set(),
    ),
    "Magento": (
        "/media/sitemap.xml",
        {
            "/media/sitemap.xml": index("/media/sitemap-1-1.xml", date=DATE),
            "/media/sitemap-1-1.xml": urlset(
                ("/tea.html", DATE + "<priority>1.0</priority>" + PHOTO + PAGE_MAP),
                attributes=f"{CONTENT} {IMAGE}",
            ),
        },
        {"url-outside-directory", "not-in-robots"},
    ),
    "Jetpack": (
        "/sitemap.xml",
        {
            "/sitemap.xml": index("/sitemap-index-1.xml"),
            "/sitemap-index-1.xml": index("/sitemap-1.xml"),
            "/sitemap-1.xml": urlset(("/tea/", DATE)),
        },
        {"nested-index", "not-in-robots"},
    ),
}


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generators_output_has_only_its_true_faults(name, site):
    target, files, due = GENERATORS[name]
    headers = {"Content-Type": "text/xml", "X-Robots-Tag": "noindex, follow"}
    for path, file in files.items():
        site[path] = (
            Reply(file.replace("@", site.url), headers=headers) if isinstance(file, str) else file
        )
    report = sitemapkit.check(site / target)
    assert {f.rule for f in report.findings if f.severity != "note"} == due, report.render()
    assert report.complete
