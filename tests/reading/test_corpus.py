import csv

import sitemapkit

# Each was read against its file and found true. Every other public file has no errors.
TRUE_ERRORS = {
    "advertools-broken-markup.xml": {"malformed-xml", "wrong-namespace"},
    "advertools-news.xml": {"news-invalid-value"},
    "advertools-video.xml": {"video-missing-tag", "video-invalid-value"},
    "cc-index-without-loc.xml": {"missing-loc"},
    "cc-news-extension.xml": {"news-missing-tag"},
    "cc-rss2-pubdate-forms.xml": {"invalid-lastmod"},
    "cc-wrong-namespace.xml": {"wrong-namespace"},
    "gositemap-empty-gzip.xml.gz": {"not-a-sitemap"},
    "hugo-double-xml-declaration.xml": {"malformed-xml"},
    "hugo-multilingual-hreflang-relative.xml": {
        "relative-url",
        "hreflang-invalid-code",
        "hreflang-invalid-link",
    },
    "hugo-multilingual-index-relative.xml": {"relative-url"},
    "hugo-rss-chinese-relative.xml": {"relative-url"},
    "mkdocs-loc-none.xml.gz": {"invalid-url"},
    "resync-index-file-paths.xml": {"relative-url"},
    "rustsitemap-urlset-then-index-two-roots.xml": {"malformed-xml"},
    "sitemapjs-all-tags-cdata.xml": {
        "invalid-url",
        "image-invalid-url",
        "video-invalid-value",
        "video-invalid-attribute",
    },
    "sitemapjs-index-unescaped-lt.xml": {"malformed-xml", "invalid-lastmod"},
    "sitemapjs-schema-invalid.xml": {"video-missing-tag"},
    "sitemapjs-text-100000-lines.txt.gz": {"too-many-entries"},
    "sitemapjs-text-big.txt": {"invalid-url"},
    "sitemapjs-unescaped-lt.xml": {
        "malformed-xml",
        "invalid-url",
        "invalid-changefreq",
        "image-invalid-url",
    },
    "sitemapjs-unknown-tag.xml": {
        "invalid-url",
        "image-invalid-url",
        "video-invalid-value",
        "video-invalid-attribute",
    },
    "trafilatura-atom.atom": {"missing-loc"},
    "trafilatura-sitemap-entry-inside-urlset.xml": {"sitemap-in-urlset"},
}


def manifest(folder):
    with (folder / "MANIFEST.tsv").open(encoding="utf-8") as rows:
        return list(csv.DictReader(rows, delimiter="\t"))


def own_entries(path, **options):
    return list(sitemapkit.urls(path, follow=False, keep_duplicates=True, **options))


def test_each_reported_input_gives_its_expected_urls(shared):
    folder = shared / "corpus/reports"
    names = [row["file"] for row in manifest(folder)]
    placed = {"relative-children.xml": {"base_url": "https://example.com/maps/"}}
    found = {name: own_entries(folder / name, **placed.get(name, {})) for name in names}
    assert found == {n: (folder / f"{n}.expected").read_text("utf-8").splitlines() for n in names}


def test_each_public_file_gives_its_count(shared):
    folder = shared / "corpus/public"
    expected = {row["file"]: int(row["entries"]) for row in manifest(folder)}
    assert {name: len(own_entries(folder / name)) for name in expected} == expected


def test_public_files_have_only_their_true_errors(shared):
    folder, found = shared / "corpus/public", {}
    for row in manifest(folder):
        report = sitemapkit.check(folder / row["file"], follow=False)
        if errors := {f.rule for f in report.findings if f.severity == "error"}:
            found[row["file"]] = errors
    assert found == TRUE_ERRORS
