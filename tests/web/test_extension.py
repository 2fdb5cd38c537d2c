"""The extension in Chromium, with the access that a real click on its button grants."""

import json
import socket

import pytest
from playwright.sync_api import expect

from sitemapkit.web import relay
from sitemapkit.web.access import EXTENSION_ORIGIN
from sitemapkit.web.extension_files import copy_extension
from tests.support.server import Reply, redirect
from tests.support.xml import index, urlset
from tests.web.conftest import Stall

HTML = {"Content-Type": "text/html"}
UNTIL_LISTENING = """async () => {
  for (let tries = 0; !globalThis.chrome?.action?.onClicked.hasListeners(); tries++) {
    if (tries > 1000) throw new Error("The extension does not listen for clicks");
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}"""


@pytest.fixture
def click_on(playwright, chromium, tmp_path):
    """Opens a URL, clicks the button, and returns that tab and the one that the click opens."""
    contexts = []

    def click(url, port):
        copy_extension(folder := tmp_path / "extension", port)
        flags = [f"--load-extension={folder}", f"--disable-extensions-except={folder}"]
        context = playwright.chromium.launch_persistent_context(
            tmp_path / "profile",
            executable_path=chromium["executable_path"],
            args=[*chromium["args"], *flags, "--enable-unsafe-extension-debugging"],
        )
        contexts.append(context)
        if not context.service_workers:
            context.wait_for_event("serviceworker")
        # The worker exists before its script has run, and a click until then is lost.
        context.service_workers[0].evaluate(UNTIL_LISTENING)
        tab = context.pages[0]
        tab.goto(url)
        tools = context.browser.new_browser_cdp_session()
        tabs = tools.send("Target.getTargets", {"filter": [{"type": "tab"}]})["targetInfos"]
        [target] = [found["targetId"] for found in tabs if found["url"] == tab.url]
        with context.expect_page() as opened:
            extension = EXTENSION_ORIGIN.partition("://")[2]
            tools.send("Extensions.triggerAction", {"id": extension, "targetId": target})
        return tab, opened.value

    yield click
    for context in contexts:
        context.close()


@pytest.fixture
def members(shop):
    """The shop, for those alone who have the cookie that /login sets."""

    def guarded(answer):
        return lambda h: answer if h.seen.headers.get("cookie") == "key=1" else Reply(status=403)

    shop.routes = {path: guarded(answer) for path, answer in shop.routes.items()}
    cookie = {"Set-Cookie": "key=1; HttpOnly; SameSite=Strict"}
    shop["/login"] = Reply("<html>Welcome</html>", headers=HTML | cookie)
    return shop


def test_from_any_page_it_reads_a_site_that_needs_a_cookie(click_on, app, members):
    _, reader = click_on(members / "login", app.server.port)
    frame = reader.frame_locator("#app")
    frame.get_by_role("button", name="Load all child sitemaps").click()
    expect(frame.locator(".verdict h2")).to_have_text("No errors")
    frame.locator("#tab-urls").click()
    expect(frame.locator(".pages")).to_contain_text("ja/東京")
    with reader.expect_download() as download:
        frame.get_by_role("link", name="JSON").click()
    assert len(json.loads(download.value.path().read_text())) == 63
    assert all("Chrome" in request.headers["user-agent"] for request in members.requests)


def test_on_a_sitemap_it_keeps_to_the_origin_and_follows_no_redirect(click_on, app, new_site):
    # Not on the app's host, so that access to the site cannot be what lets it reach the app.
    site, other = new_site("127.0.0.2"), new_site()
    site["/robots.txt"] = f"Sitemap: {other / 'cdn.xml'}"
    site["/map"] = index(site / "moved.xml", other / "cdn.xml", site / "a.xml", site / "gone.xml")
    site["/moved.xml"], site["/a.xml"] = redirect(other / "new.xml"), urlset(site / "page")
    _, reader = click_on(site / "map", app.server.port)
    frame = reader.frame_locator("#app")
    frame.get_by_role("button", name="Load all child sitemaps").click()
    outcomes = ["Read", "does not follow", "may not read", "Read", "HTTP 404"]
    expect(frame.locator(".outcome")).to_contain_text(outcomes)
    assert not other.requests


def test_cancel_aborts_its_request_and_leaving_the_site_stops_it(click_on, app, shop, new_site):
    shop["/"], shop["/c.xml"] = Reply("<html>Shop</html>", headers=HTML), (stall := Stall())
    tab, reader = click_on(shop.url, app.server.port)
    frame = reader.frame_locator("#app")
    frame.get_by_role("button", name="Load all child sitemaps").click()
    expect(frame.locator("#progress-text")).to_contain_text("62 URLs")
    frame.get_by_role("button", name="Cancel").click()
    expect(frame.locator("#tab-urls")).to_have_text("URLs 62")
    assert stall.dropped.wait(20)

    tab.goto(new_site().url)
    frame.get_by_role("button", name="Check c.xml").click()
    expect(frame.get_by_role("alert")).to_contain_text("has left the site")
    assert shop.paths.count("/c.xml") == 1


def test_without_the_app_it_says_how_to_start_it(click_on, app, shop):
    shop["/"] = Reply("<html>Shop</html>", headers=HTML)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        _, reader = click_on(shop.url, port)
        expect(reader.locator("#command")).to_contain_text(
            f"sitemapkit serve --no-open --port {port}"
        )
    reader.get_by_label("Port").fill(str(app.server.port))
    reader.get_by_role("button", name="Try again").click()
    expect(reader.frame_locator("#app").locator("#tab-sitemaps")).to_have_text("Sitemaps 4")


def test_a_check_whose_extension_is_gone_stops(app, site, monkeypatch):
    monkeypatch.setattr(relay, "PICK_UP_SECONDS", 0.05)
    started = app.send("POST", f"/api/browser/checks?page={site.url}", {"Origin": EXTENSION_ORIGIN})
    assert "stopped answering" in app.finished(started.json())["notice"]


def test_the_command_copies_it_and_overwrites_nothing_else(cli, tmp_path):
    assert [cli("extension").returncode, cli("extension", "--port", 9).returncode] == [0, 0]
    folder = tmp_path / "sitemapkit-extension"
    manifest = json.loads((folder / "manifest.json").read_text())
    assert {key: manifest[key] for key in manifest if "permissions" in key} == {
        "permissions": ["activeTab"]
    }
    assert "PORT = 9;" in (folder / "settings.js").read_text()

    (tmp_path / "manifest.json").write_text("{}")
    assert cli("extension", ".").returncode == 2
    assert (tmp_path / "manifest.json").read_text() == "{}"
