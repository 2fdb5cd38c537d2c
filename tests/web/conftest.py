import json
import os
import shutil
import threading

import pytest
import urllib3

import sitemapkit
from tests.support.xml import entry, index, urlset

FRENCH = "/fr/cr%C3%A8me-br%C3%BBl%C3%A9e"
JAPANESE = "/ja/%E6%9D%B1%E4%BA%AC"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Client:
    """The JSON API of a running app."""

    def __init__(self, server):
        self.server = server
        self.url = server.origin

    def send(self, method, path, headers=None, **keywords):
        token = {"Authorization": f"Bearer {self.server.token}"} if self.server.token else {}
        headers = token if headers is None else headers
        return urllib3.request(
            method, self.url + path, headers=headers, retries=False, timeout=90, **keywords
        )

    def get(self, check, view, **query):
        response = self.send("GET", f"/api/checks/{check['id']}/{view}", fields=query)
        assert response.status == 200, response.data
        is_json = response.headers["content-type"] == "application/json"
        return json.loads(response.data) if is_json else response.data

    def post(self, path, **body):
        response = self.send("POST", f"/api{path}", json=body)
        assert response.status < 300, response.data
        return response.json()

    def finished(self, check):
        state = self.send("GET", f"/api/checks/{check['id']}?wait=60").json()
        assert (state["running"], state["error"]) == (False, None)
        return state

    def check(self, url, **options):
        return self.finished(self.post("/checks", url=url, **options))

    def upload(self, text, query=""):
        body = text.encode() if isinstance(text, str) else text
        return self.finished(self.send("POST", f"/api/uploads{query}", body=body).json())

    def load(self, check, *sitemaps):
        return self.finished(self.post(f"/checks/{check['id']}/load", sitemaps=sitemaps or None))


class Stall:
    """An answer that never comes. It notes when it is asked for, and when the client hangs up."""

    def __init__(self):
        self.asked, self.dropped = threading.Event(), threading.Event()

    def __call__(self, handler):
        self.asked.set()
        try:
            handler.rfile.read(1)
        finally:
            self.dropped.set()


@pytest.fixture
def new_app():
    servers = []

    def start(port=0, **options):
        servers.append(sitemapkit.serve(port=port, open_browser=False, block=False, **options))
        return Client(servers[-1])

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def app(new_app):
    return new_app()


@pytest.fixture
def shop(site):
    """A healthy index of three children, with 63 pages."""
    site["/robots.txt"] = f"Sitemap: {site / 'sitemap.xml'}\n"
    site["/sitemap.xml"] = index(site / "a.xml", site / "b.xml", site / "c.xml")
    site["/a.xml"] = urlset(
        entry(site / FRENCH, "<lastmod>2020-05-01</lastmod>"),
        entry(site / JAPANESE, "<lastmod>2021-05-01</lastmod>"),
    )
    site["/b.xml"] = urlset(*(site / f"items/{number}" for number in range(60)))
    site["/c.xml"] = urlset(site / "about")
    return site


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    return {"executable_path": path, "args": QUIET}


# For a module and no longer: its event loop would otherwise stay running under other tests.
@pytest.fixture(scope="module")
def playwright(chromium):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="module")
def browser(playwright, chromium):
    return playwright.chromium.launch(**chromium)


@pytest.fixture
def page(browser):
    """Fails the test on a script error or a breach of the content security policy."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
    yield page
    page.close()
    assert not faults
