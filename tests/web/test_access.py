"""What the app refuses."""

import socket

import pytest

import sitemapkit
from sitemapkit.fetch import guard
from sitemapkit.web import json_api
from sitemapkit.web.access import EXTENSION_ORIGIN, Access
from tests.support.xml import index, urlset

TOKEN = "a-token-for-these-tests"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": EXTENSION_ORIGIN},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_starts_nothing(app, site, headers):
    assert app.send("POST", "/api/checks", headers, json={"url": site.url}).status == 403
    assert app.send("GET", "/api/checks", headers).status == 403
    assert app.send("GET", "/api/checks").json() == []


def test_a_link_starts_nothing(app, shop):
    for path in ("/", "/api/checks", "/api/uploads", "/api/browser/checks"):
        app.send("GET", path, fields={"url": shop.url, "page": shop.url})
    assert app.send("GET", "/api/checks").json() == []
    assert not shop.requests


def test_the_form_reads_no_file(app, tmp_path, monkeypatch):
    (file := tmp_path / "sitemap.xml").write_text(urlset("https://example.com/"))
    monkeypatch.chdir(tmp_path)
    for target in (str(file), file.as_uri(), "sitemap.xml", "./sitemap.xml", ".", "-", ""):
        response = app.send("POST", "/api/checks", json={"url": target})
        assert response.status == 400, target
        assert "URL" in response.json()["error"]


@pytest.mark.parametrize("option", [{"cache": "x"}, {"allow_private": True}, {"max_depth": 0}])
def test_other_options_are_refused_by_name(app, site, option):
    response = app.send("POST", "/api/checks", json={"url": site.url, **option})
    assert response.status == 400
    assert response.json()["error"].startswith(f"{next(iter(option))}: ")


def test_uploads_are_bounded_with_or_without_a_length(app, monkeypatch):
    monkeypatch.setattr(json_api, "MOST_UPLOAD_BYTES", 100)
    for body in (b"x" * 101, iter([b"x" * 101])):
        assert app.send("POST", "/api/uploads", body=body).status == 413


def test_only_the_extension_hands_over_bytes_and_only_those_asked_for(app, site):
    extension, start = {"Origin": EXTENSION_ORIGIN}, f"/api/browser/checks?page={site / 'a.xml'}"
    for stranger in ({}, {"Origin": app.url}, {"Origin": "chrome-extension://" + "a" * 32}):
        assert app.send("POST", start, stranger).status == 403
    path = f"/api/browser/checks/{app.send('POST', start, extension).json()['id']}/requests"
    assert app.send("POST", path, extension).json() == {"1": site / "a.xml"}
    assert app.send("POST", f"{path}/1?status=200", {}, body=b"x").status == 403
    assert app.send("POST", f"{path}/2?status=200", extension, body=b"x").status == 409
    assert not site.requests


def test_an_address_beyond_loopback_gets_a_token():
    assert Access.for_address("127.0.0.1", None).token is None
    assert len(Access.for_address("0.0.0.0", None).token) >= 32
    with pytest.raises(sitemapkit.UsageError, match="16 or more"):
        Access.for_address("0.0.0.0", "")


def test_with_a_token_it_is_required_and_private_targets_are_refused(new_app, shop):
    app = new_app(token=TOKEN)
    for path in ("/", "/?token=é", "/api/checks", "/static/app.css"):
        assert app.send("GET", path, {}).status == 401
    cookie = app.send("GET", f"/?token={TOKEN}", {}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert app.send("GET", "/api/checks", {"Authorization": f"bearer {TOKEN}"}).status == 200
    assert app.send("GET", "/", {"Cookie": cookie.partition(";")[0]}).status == 200

    [row] = app.get(app.check(shop / "sitemap.xml"), "sitemaps")["rows"]
    assert "private address" in row["outcome"]
    assert not shop.requests


def test_a_public_target_leads_to_no_private_address_in_a_later_step(
    app, site, new_site, monkeypatch
):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1")
    inside = new_site("127.0.0.2")
    site["/robots.txt"] = f"Sitemap: {inside / 'a.xml'}"
    site["/sitemap.xml"] = index(inside / "a.xml")
    check = app.load(app.check(site / "sitemap.xml"))
    assert "private address" in app.get(check, "sitemaps")["rows"][1]["outcome"]
    assert not inside.requests


def test_every_answer_has_the_policy(app):
    for path in ("/", "/checks/gone/urls", "/api/checks", "/static/home.js"):
        policy = app.send("GET", path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")


def test_a_taken_port_is_a_clear_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--no-open", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "Cannot listen" in done.stderr
