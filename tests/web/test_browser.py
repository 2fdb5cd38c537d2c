"""Each flow of the app and the report, in Chromium."""

import gzip
import re

from playwright.sync_api import expect

import sitemapkit
from tests.support.xml import entry, index, urlset
from tests.web.conftest import JAPANESE, Stall

BANNER = "This XML file does not appear to have any style information associated with it.\n"
HOSTILE = urlset(
    "javascript:alert(1)",
    "https://example.com/&quot;&gt;&lt;img src=x onerror=alert(1)&gt;",
    entry("https://example.com/%E2%80%AEa", "<lastmod>&lt;script&gt;1&lt;/script&gt;</lastmod>"),
)


def enter(page, app, url):
    page.goto(app.url)
    page.get_by_label("A URL or a domain").fill(url)
    page.keyboard.press("Enter")


def row(page, name):
    return page.get_by_role("row").filter(has_text=name)


def test_pasting_an_index_lists_its_children_without_a_request(page, app, site):
    page.goto(app.url)
    child = entry(site / "a.xml", "<lastmod>2020-05-01</lastmod>", "sitemap")
    page.get_by_label("Or paste XML").fill(BANNER + index(child).partition("\n")[2])
    page.get_by_role("button", name="Check the XML").click()
    expect(page.locator(".verdict")).to_contain_text("1 child sitemap remains to be checked")
    expect(page.locator(".verdict h2")).to_have_text("No errors so far")
    expect(row(page, "a.xml")).to_contain_text("2020-05-01")
    expect(page.locator("[data-load]")).to_have_count(0)
    assert not site.requests


def test_opening_and_dropping_a_file(page, app, tmp_path):
    text = urlset("https://example.com/")
    (file := tmp_path / "pages.xml.gz").write_bytes(gzip.compress(text.encode()))
    page.goto(app.url)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").click()
    chooser.value.set_files(file)
    expect(page.locator("h1")).to_have_text("pages.xml.gz")
    expect(page.locator(".verdict h2")).to_have_text("No errors")

    page.goto(app.url)
    dragged = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'b.xml')); return d }",
        text,
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dragged})
    expect(page.locator("h1")).to_have_text("b.xml")


def test_the_form_explains_a_refusal_and_sends_its_options(page, app, shop):
    enter(page, app, "no address")
    expect(page.get_by_role("alert")).to_contain_text("Enter a URL or a domain")
    page.get_by_text("Request options").click()
    page.get_by_label("User name").fill("me")
    page.get_by_label("Password").fill("secret")
    page.get_by_label("Headers").fill("X-Key: a:b\n")
    page.get_by_label("A URL or a domain").fill(shop.url)
    page.keyboard.press("Enter")
    expect(row(page, "a.xml")).to_be_visible()
    headers = shop.requests[0].headers
    assert (headers["authorization"], headers["x-key"]) == ("Basic bWU6c2VjcmV0", "a:b")


def test_one_child_then_all_with_progress_and_cancel(page, app, shop):
    answer, shop["/c.xml"] = shop.routes["/c.xml"], (stall := Stall())
    enter(page, app, shop.url)
    page.get_by_role("button", name="Check a.xml").click()
    expect(page.locator("#tab-urls")).to_have_text("URLs 2")

    page.get_by_role("button", name="Load all child sitemaps").click()
    expect(page.locator("#progress-text")).to_have_text("Read 3 of 4 files, 62 URLs")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("Cancelled")
    expect(page.locator("#tab-urls")).to_have_text("URLs 62")
    assert stall.dropped.wait(20)

    shop["/c.xml"] = answer
    page.get_by_role("button", name="Load all child sitemaps").click()
    expect(page.locator(".verdict h2")).to_have_text("No errors")

    del shop.routes["/c.xml"]
    page.get_by_role("button", name="Check again").click()
    expect(row(page, "c.xml")).to_contain_text("HTTP 404")


def test_urls_are_paged_sorted_filtered_shown_decoded_and_exported_as_written(page, app, shop):
    page.goto(f"{app.url}/checks/{app.check(shop.url, all=True)['id']}/sitemaps")
    page.locator("#tab-urls").click()
    pages = page.locator(".pages .lead")
    expect(pages.first).to_have_text(shop / "fr/crème-brûlée")
    page.get_by_role("link", name="Next").click()
    expect(pages).to_have_count(13)
    page.locator("#sort-loc").click()
    expect(pages.first).to_have_text(shop / "about")
    page.locator(".chart").get_by_role("link", name="/fr/").click()
    expect(pages).to_have_count(1)
    page.go_back()
    expect(pages).to_have_count(50)
    page.get_by_label("Source file").select_option(label="a.xml")
    expect(pages).to_have_count(2)
    page.get_by_label("Search URLs").fill("東京")
    expect(pages).to_have_text([shop / "ja/東京"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert [line.partition(",")[0] for line in lines] == ["loc", shop / JAPANESE]


def test_issues_have_the_reason_the_fix_and_the_source(page, app):
    entries = (entry(f"https://example.com/{n}", f"<priority>p{n}</priority>") for n in range(8))
    page.goto(f"{app.url}/checks/{app.upload(urlset(*entries))['id']}/sitemaps")
    page.get_by_role("link", name="See the issues").click()
    issue = page.locator("#invalid-priority")
    [rule] = [rule for rule in sitemapkit.rules() if rule.id == "invalid-priority"]
    expect(issue).to_contain_text(rule.reason)
    expect(issue).to_contain_text(rule.fix)
    expect(issue.locator(".offending mark")).to_have_text(["p0"])
    page.get_by_role("link", name="Show all 8").click()
    issue.locator("summary").nth(7).click()
    expect(issue.locator(".offending mark")).to_have_text(["p0", "p7"])


def test_it_works_by_keyboard(page, app, shop):
    def tab_to(name):
        for _ in range(60):
            page.keyboard.press("Tab")
            label = "(e => e.ariaLabel ?? e.textContent)(document.activeElement)"
            if page.evaluate(label).startswith(name):
                return
        raise AssertionError(f"{name} cannot be reached")

    page.goto(app.url)
    expect(page.locator("#url")).to_be_focused()
    page.keyboard.type(shop.url + "\n")
    expect(row(page, "a.xml")).to_be_visible()
    tab_to("Check a.xml")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Check b.xml")).to_be_focused()
    tab_to("URLs")
    page.keyboard.press("Enter")
    expect(page.locator(".pages")).to_be_visible()
    expect(page.locator("#tab-urls")).to_be_focused()
    page.keyboard.type("/crème")
    expect(page.locator(".pages .lead")).to_have_count(1)
    expect(page.locator("#search")).to_be_focused()


def assert_harmless(page):
    expect(page.locator("main img, main script")).to_have_count(0)
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.protocol)")
    assert set(links) <= {"http:", "https:"}
    assert "\u202e" not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_sitemap_text_stays_text_and_fits_a_phone(page, app):
    page.set_viewport_size({"width": 360, "height": 740})
    check = app.upload(HOSTILE, "?name=<img src=x>" + "long" * 40)
    for tab, text in (("sitemaps", "<img src=x>"), ("urls", "javascript:"), ("issues", "<script>")):
        page.goto(f"{app.url}/checks/{check['id']}/{tab}", wait_until="networkidle")
        expect(page.locator("#listing")).to_contain_text(text)
        assert_harmless(page)


def test_another_website_cannot_start_a_check(page, app, site, new_site):
    target = new_site()
    site["/"] = "<!doctype html><title>Another website</title>"
    page.goto(site.url)
    page.evaluate(
        "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body}).then(() => null)",
        [f"{app.url}/api/checks", f'{{"url": "{target.url}"}}'],
    )
    assert app.send("GET", "/api/checks").json() == []


def test_the_report_is_one_file_that_loads_nothing(page, cli, tmp_path):
    (tmp_path / "sitemap.xml").write_text(HOSTILE)
    assert cli("check", "sitemap.xml", "-o", "report.html").returncode == 1
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address := (tmp_path / "report.html").as_uri())
    expect(page.locator(".verdict h2")).to_have_text(re.compile(r"\d errors to fix"))
    expect(page.locator(".overview")).to_have_css("display", "grid")
    expect(page.locator("#invalid-lastmod")).to_contain_text("<script>1</script>")
    expect(page.locator("#invalid-lastmod .offending")).to_contain_text("<lastmod>&lt;script")
    assert_harmless(page)
    assert requested == [address]
