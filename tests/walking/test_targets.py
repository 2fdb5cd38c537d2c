import gzip
import io
from unittest import mock

import pytest

import sitemapkit
from tests.support.server import Reply, redirect
from tests.support.xml import index, urlset

S = "https://example.com"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def statuses(*targets, **options):
    return [sitemap.status for sitemap in sitemapkit.tree(*targets, **options).sitemaps]


@pytest.mark.parametrize("target", ["", "/", "/robots.txt"])
def test_a_site_is_read_from_its_robots_txt(site, target):
    site["/robots.txt"] = f"\ufeffSITEMAP: {site / 'a.xml'}\nsitemap:{site / 'b.txt'} # text"
    site["/a.xml"], site["/b.txt"] = urlset(site / "1"), site / "2"
    assert list(sitemapkit.urls(site.url + target)) == [site / "1", site / "2"]
    assert "/sitemap.xml" not in site.paths


def test_guesses_that_fail_redirect_or_give_html_are_no_findings(site):
    site.fallback = "<html><body>Home</body></html>"
    site["/robots.txt"] = Reply(status=404)
    site["/sitemap.xml"] = redirect("/sitemap_index.xml")
    site["/sitemap_index.xml"] = index(site / "a.xml")
    site["/a.xml"] = urlset(site / "1")
    report = sitemapkit.check(site.url)
    assert (report.rules, report.counts["sitemaps"], report.ok) == ({"not-in-robots": 1}, 2, True)
    assert site.paths.count("/sitemap_index.xml") == 1


def test_a_redirect_of_the_target_defines_the_site(site, new_site):
    final = new_site()
    site.fallback = lambda handler: redirect(final / handler.path)
    final["/robots.txt"] = f"Sitemap: {final / 'sitemap.xml'}"
    final["/sitemap.xml"], final["/a.xml"] = index(final / "a.xml"), urlset(final / "1")
    assert sitemapkit.check(site.url).rules == {}
    assert sitemapkit.check(site / "sitemap.xml").rules == {"redirect": 1}


def test_another_site_is_read_only_when_allowed(site, new_site):
    other = new_site()
    site["/robots.txt"] = f"Sitemap: {site / 'sitemap.xml'}"
    site["/sitemap.xml"] = index(other / "a.xml", site / "away.xml")
    site["/away.xml"] = redirect(other / "b.xml")
    other["/a.xml"], other["/b.xml"] = urlset(other / "1"), urlset(site / "2")
    assert sitemapkit.check(site.url).rules == {"child-other-site": 2}
    assert other.requests == []
    allowed = sitemapkit.check(site.url, allow_hosts=[other.url.removeprefix("http://")])
    assert (allowed.rules, allowed.counts["urls"]) == ({"redirect": 1}, 2)


def test_robots_txt_vouches_for_a_cdn_whose_pages_are_judged_against_the_site(site, new_site):
    cdn = new_site()
    site["/robots.txt"] = f"Sitemap: {cdn / 'maps/index.xml'}"
    cdn["/maps/index.xml"] = index(cdn / "maps/a.xml")
    cdn["/maps/a.xml"] = urlset(site / "1", cdn / "maps/2")
    report = sitemapkit.check(site.url)
    assert [(f.rule, f.value) for f in report.findings] == [("url-other-site", cdn / "maps/2")]


def test_depth_and_file_limits_name_their_option(site):
    site.fallback = lambda handler: index(site / f"{handler.path}x", site / f"{handler.path}y")
    assert "--max-depth 1" in sitemapkit.tree(site / "i", max_depth=1).sitemaps[-1].cause
    limited = sitemapkit.tree(site / "j", max_files=4)
    assert "--max-files 4" in " ".join(s.cause or "" for s in limited.sitemaps)
    assert (limited.complete, sum(path.startswith("/j") for path in site.paths)) == (False, 4)


def test_children_leaves_the_result_complete(site):
    site["/sitemap.xml"] = index(site / "posts.xml", site / "tags.xml")
    site["/posts.xml"] = urlset(site / "1")
    result = sitemapkit.urls(site / "sitemap.xml", children="post")
    assert (list(result), result.complete, "/tags.xml" in site.paths) == ([site / "1"], True, False)


def test_a_sitemap_entry_inside_a_urlset_is_followed_however_it_is_spelled(site):
    site["/sitemap.xml"] = urlset(site / "1", f"<SITEMAP ><loc>{site / 'a.xml'}</loc></SITEMAP >")
    site["/a.xml"] = urlset(site / "2")
    assert list(sitemapkit.urls(site / "sitemap.xml")) == [site / "1", site / "2"]


def test_map_checks_a_staging_host_with_production_urls(site):
    site["/robots.txt"] = f"Sitemap: {S}/sitemap.xml"
    site["/sitemap.xml"], site["/a.xml"] = index(f"{S}/a.xml"), urlset(f"{S}/1")
    site["/1"] = f'<html><head><link rel="canonical" href="{S}/1"></head></html>'
    for target in (S, site.url, site / "sitemap.xml"):
        report = sitemapkit.check(target, url_map={S: site.url}, pages="all")
        assert (report.rules, report.pages_requested) == ({}, 1)


def test_a_local_index_finds_children_by_path_never_by_name_alone(tmp_path):
    listed = index(
        f"{S}/maps/a.xml", f"{S}/maps/en/b.xml", f"{S}/maps/de/a.xml", f"{S}/maps/a.xml?p=2"
    )
    write(
        tmp_path,
        {"index.xml": listed, "a.xml": urlset(f"{S}/maps/1"), "en/b.xml": urlset(f"{S}/maps/en/2")},
    )
    assert statuses(tmp_path / "index.xml") == ["read", "read", "read", "skipped", "skipped"]
    report = sitemapkit.check(tmp_path / "index.xml")
    assert (report.rules, report.verdict, report.complete) == ({}, "pass", False)
    assert "2 child sitemaps remain to be checked" in report.summary


def test_a_local_target_opens_no_connection(site, tmp_path):
    write(
        tmp_path,
        {
            "robots.txt": f"Sitemap: {site / 'sitemap.xml'}",
            "sitemap.xml": index(site / "a.xml", site / "b.xml"),
            "b.xml": urlset(site / "1"),
        },
    )
    assert sitemapkit.check(tmp_path, pages="all", base_url=site.url).rules == {
        "child-missing": 1,
        "page-http-error": 1,
    }
    assert sitemapkit.check(tmp_path / "sitemap.xml", pages="all").rules == {}
    assert site.requests == []


@pytest.mark.parametrize(
    "path", ["../secret.xml", "%2e%2e/secret.xml", "..%2Fsecret.xml", "link.xml"]
)
def test_no_url_maps_to_a_file_outside_the_folder(tmp_path, path):
    write(tmp_path, {"secret.xml": urlset(f"{S}/secret"), "site/sitemap.xml": index(f"{S}/{path}")})
    (tmp_path / "site/link.xml").symlink_to(tmp_path / "secret.xml")
    assert list(sitemapkit.urls(tmp_path / "site", base_url=S)) == []


def test_standard_input_and_gzipped_files(cli, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(urlset(f"{S}/2").encode()))
    done = cli("urls", "-", "a.gz", stdin=urlset(f"{S}/1"))
    assert (done.stdout.split(), done.returncode) == ([f"{S}/1", f"{S}/2"], 0)


def test_a_mistyped_file_name_is_no_domain():
    with pytest.raises(sitemapkit.UsageError, match="No such file"):
        sitemapkit.urls("sitemap.xml.gz")


def test_nested_indexes_cannot_grow_the_tree_far_past_the_file_limit(site):
    site.fallback = lambda handler: index(*(site / f"{handler.path}/{n}" for n in range(100)))
    with mock.patch("sitemapkit.walk.registry.MAX_ENTRIES", 100):
        tree = sitemapkit.tree(site / "i", max_files=20)
    assert len(tree.sitemaps) < 150
    assert any("99 more of this index" in (sitemap.cause or "") for sitemap in tree.sitemaps)


def test_a_file_name_that_is_not_utf8(tmp_path):
    path = write(tmp_path, {"caf\udce9.xml": urlset("/relative")}) / "caf\udce9.xml"
    assert sitemapkit.urls(path).to_polars()["loc"].to_list() == ["/relative"]
    assert "relative-url" in sitemapkit.check(path).render("sarif")


def test_children_looks_below_a_nested_index_and_applies_to_robots_txt(tmp_path):
    files = {f"{name}.xml": urlset(f"{S}/{name}") for name in ("posts", "pages", "tags")}
    files["robots.txt"] = (
        f"Sitemap: {S}/sitemap.xml\nSitemap: {S}/tags.xml\nSitemap: https://example.org/s.xml"
    )
    files["sitemap.xml"] = index(f"{S}/sitemap-index-1.xml", f"{S}/pages.xml")
    files["sitemap-index-1.xml"] = index(f"{S}/posts.xml")
    result = sitemapkit.urls(write(tmp_path, files), children="posts")
    assert (list(result), result.complete) == ([f"{S}/posts"], True)


def test_children_that_redirect_to_each_other_or_to_their_index_are_not_complete(site):
    site["/sitemap.xml"] = index(site / "a.xml", site / "b.xml", site / "c.xml")
    site["/a.xml"], site["/b.xml"] = redirect("/b.xml"), redirect("/a.xml")
    site["/c.xml"] = redirect("/sitemap.xml")
    report = sitemapkit.check(site / "sitemap.xml", ignore="not-in-robots,redirect")
    assert [sitemap.complete for sitemap in report.sitemaps] == [True, False, False, False]
    assert report.rules == {"fetch-failed": 2, "index-cycle": 1}


def test_a_file_that_is_given_and_also_listed_is_read_once(tmp_path):
    write(
        tmp_path,
        {
            "a.xml": urlset(f"{S}/1"),
            "sitemap.xml": index(f"{S}/a.xml", f"{S}/z.xml"),
            "z.xml": urlset(f"{S}/2"),
        },
    )
    report = sitemapkit.check(sorted(tmp_path.iterdir()))
    assert (report.rules, report.counts["sitemaps"], report.complete) == ({}, 3, True)


@pytest.mark.parametrize(
    ("robots", "child", "page", "rules"),
    [
        ("", f"{S}/maps/a.xml", f"{S}/1", {"child-missing": 1, "unlisted-sitemap": 1}),
        ("", f"{S}/docs/a.xml", f"{S}/docs/1", {}),
        (
            f"Sitemap: {S}/sitemap.xml",
            "http://example.com/a.xml",
            f"{S}/1",
            {"child-other-site": 1},
        ),
        ("Sitemap: example.com/sitemap.xml", f"{S}/a.xml", f"{S}/1", {}),
    ],
)
def test_where_a_folder_is_taken_to_lie(tmp_path, robots, child, page, rules):
    write(tmp_path, {"robots.txt": robots, "sitemap.xml": index(child), "a.xml": urlset(page)})
    assert sitemapkit.check(tmp_path, ignore="not-in-robots").rules == rules


def test_none_means_the_default_and_an_open_file_is_its_content():
    with io.BytesIO(urlset(f"{S}/1").encode()) as file:
        assert list(sitemapkit.urls(file, include=None, headers=None)) == [f"{S}/1"]
