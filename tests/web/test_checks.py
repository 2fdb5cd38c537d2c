"""Checks through the JSON API: steps, cancelling, limits."""

import gzip

import pytest

import sitemapkit
from sitemapkit.api import exploration
from sitemapkit.web import workspace
from tests.support.server import Reply, redirect
from tests.support.xml import index, urlset
from tests.web.conftest import Stall


def outcomes(app, check):
    return {row["name"]: row["outcome"] for row in app.get(check, "sitemaps")["rows"][1:]}


def test_the_index_comes_first_and_nothing_is_requested_twice(app, shop):
    check = app.check(shop / "sitemap.xml")
    assert sorted(shop.paths) == ["/robots.txt", "/sitemap.xml"]
    assert check["result"]["detail"] == "3 child sitemaps remain to be checked."

    assert app.load(check, shop / "b.xml")["result"]["counts"]["urls"] == 60
    assert app.load(check, shop / "a.xml")["result"]["counts"]["urls"] == 62
    assert app.load(check)["result"]["headline"] == "No errors"
    assert shop.paths[2:] == ["/b.xml", "/a.xml", "/c.xml"]


def test_steps_end_in_the_report_of_the_command(app, shop):
    shop["/c.xml"] = urlset(shop / "items/7", "/relative")
    check = app.check(shop.url)
    app.load(check, shop / "c.xml")
    assert "duplicate-across-sitemaps" in app.load(check)["result"]["rules"]
    assert app.get(check, "report.json") == sitemapkit.check(shop.url).to_dict()


def test_a_nested_index_is_opened_one_level_at_a_time(app, shop):
    shop["/c.xml"] = index(shop / "d.xml", shop / "e.xml")
    shop["/e.xml"] = urlset(shop / "deep")
    check = app.check(shop / "sitemap.xml")
    app.load(check, shop / "c.xml")
    assert app.load(check, shop / "e.xml")["result"]["counts"]["urls"] == 1
    assert shop.paths[2:] == ["/c.xml", "/e.xml"]


def test_each_outcome_is_in_plain_words(app, site, new_site):
    other = new_site()
    names = ("gone.xml", "cut.xml", "feed.xml", "page.xml", "moved.xml", "amp.xml")
    site["/sitemap.xml"] = index(*(site / name for name in names), other / "x.xml")
    site["/cut.xml"] = urlset(site / "1", site / "2").rpartition("</loc>")[0]
    site["/feed.xml"], site["/page.xml"] = "<catalog/>", "<html></html>"
    site["/moved.xml"], site["/new.xml"] = redirect("/new.xml"), urlset(site / "3")
    site["/amp.xml"] = urlset(site / "?a&b")
    found = outcomes(app, app.check(site / "sitemap.xml", all=True))
    assert found.pop("cut.xml").startswith("Read in part. Malformed XML, line 4: ")
    assert found.pop("amp.xml").startswith("Read. Malformed XML, line 3: ")
    assert found == {
        "gone.xml": "HTTP 404 Not Found",
        "feed.xml": "Not a sitemap: the root element is <catalog>",
        "page.xml": "An HTML page, not a sitemap",
        "moved.xml": f"Read, after a redirect to {site / 'new.xml'}",
        other / "x.xml": "Skipped: on another site",
    }
    assert not other.requests


def test_a_failed_child_is_requested_again_only_when_it_is_named(app, shop):
    shop["/a.xml"] = [Reply(status=404), shop.routes["/a.xml"]]
    check = app.check(shop / "sitemap.xml")
    app.load(check, shop / "a.xml")
    assert app.load(check)["result"]["rules"] == {"http-error": 1}
    assert app.load(check, shop / "a.xml")["result"]["rules"] == {}


def test_cancel_drops_the_request_and_keeps_what_was_read(app, shop):
    answer, shop["/a.xml"] = shop.routes["/a.xml"], (stall := Stall())
    check = app.check(shop / "sitemap.xml")
    # It comes after the stalled one, so the cancelled walk never reaches it.
    app.load(check, shop / "b.xml")
    app.post(f"/checks/{check['id']}/load")
    assert stall.asked.wait(20)
    assert app.send("POST", f"/api/checks/{check['id']}/load").status == 409
    app.post(f"/checks/{check['id']}/cancel")
    state = app.finished(check)
    assert stall.dropped.wait(20)
    assert state["notice"].startswith("Cancelled")
    assert state["result"]["rules"] == {}
    assert outcomes(app, check)["a.xml"] == "Not checked yet"
    assert outcomes(app, check)["b.xml"] == "Read"

    shop["/a.xml"] = answer
    state = app.load(check)
    assert (state["notice"], state["result"]["counts"]["urls"]) == (None, 63)


def test_cancelling_the_first_request_finds_no_fault_and_can_be_resumed(app, shop):
    answer, shop["/robots.txt"] = shop.routes["/robots.txt"], (stall := Stall())
    check = app.post("/checks", url=shop.url)
    assert stall.asked.wait(20)
    app.post(f"/checks/{check['id']}/cancel")
    assert app.finished(check)["result"] is None
    shop["/robots.txt"] = answer
    assert app.load(check)["result"]["headline"] == "No errors"


def test_a_cancelled_robots_txt_is_no_fault_of_the_site(app, shop):
    shop["/robots.txt"] = stall = Stall()
    check = app.post("/checks", url=shop / "sitemap.xml")
    assert stall.asked.wait(20)
    app.post(f"/checks/{check['id']}/cancel")
    result = app.finished(check)["result"]
    assert (result["rules"], result["waiting"]) == ({}, 3)
    assert result["checklist"][-1]["status"] == "not checked"


def test_again_requests_what_had_been_read(app, shop):
    check = app.load(app.check(shop.url), shop / "c.xml")
    shop["/c.xml"] = urlset(shop / "one", shop / "two")
    state = app.finished(app.post(f"/checks/{check['id']}/again"))
    assert state["result"]["counts"]["urls"] == 2
    assert shop.paths == ["/robots.txt", "/sitemap.xml", "/c.xml"] * 2


def test_request_options_apply_to_every_step_and_are_never_shown(app, shop):
    shop["/a.xml"] = redirect("/c.xml")
    options = {"auth": "me:secret", "headers": {"X-Key": "secret"}, "max_redirects": 0}
    check = app.load(app.check(shop / "sitemap.xml", **options))
    assert outcomes(app, check)["a.xml"].startswith("Skipped: redirects to")
    sent = {(r.headers["authorization"], r.headers["x-key"]) for r in shop.requests}
    assert sent == {("Basic bWU6c2VjcmV0", "secret")}
    assert b"secret" not in app.send("GET", "/api/checks").data + app.get(check, "report.html")


def test_an_upload_opens_no_connection_even_when_asked_to_load(app, shop):
    check = app.upload(gzip.compress(shop.routes["/sitemap.xml"].encode()), f"?base_url={shop.url}")
    result = app.load(check, shop / "a.xml")["result"]
    assert result["detail"] == "3 child sitemaps remain to be checked."
    assert not shop.requests


@pytest.mark.parametrize("body", [b"", b"\x1f\x8b\x08junk", b"\x00\xff" * 50, b"<urlset"])
def test_a_file_that_is_no_sitemap_gives_a_verdict_and_every_view(app, body):
    check = app.upload(body)
    assert check["result"]["verdict"] == "fail"
    for tab in ("sitemaps", "urls?sort=sitemap&q=a&age=none&section=/", "issues"):
        assert app.send("GET", f"/checks/{check['id']}/{tab}").status == 200
    assert app.get(check, "urls.json") == []


def test_running_checks_are_bounded(app, site):
    site.fallback = Stall()
    statuses = [
        app.send("POST", "/api/checks", json={"url": site / "sitemap.xml"}).status
        for _ in range(workspace.MOST_RUNNING + 1)
    ]
    assert statuses == [201] * workspace.MOST_RUNNING + [429]


def test_the_check_that_was_used_longest_ago_makes_room(app, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_KEPT", 2)
    first, _ = (app.upload(urlset("https://example.com/")) for _ in range(2))
    app.get(first, "urls")
    third = app.upload(urlset("https://example.com/"))
    assert [c["id"] for c in app.send("GET", "/api/checks").json()] == [third["id"], first["id"]]


@pytest.mark.parametrize(("limit", "value"), [("MOST_URLS", 1), ("MOST_RECORDED_BYTES", 2000)])
def test_a_check_stops_at_its_limits_and_says_so(app, shop, monkeypatch, limit, value):
    monkeypatch.setattr(exploration, limit, value)
    shop["/c.xml"] = Stall()
    check = app.check(shop / "sitemap.xml", all=True)
    assert check["notice"].startswith("Stopped: the app keeps up to")
    assert not check["result"]["complete"]


def test_the_bare_address_of_a_check_leads_to_its_first_tab(app):
    path = f"/checks/{app.upload(urlset('https://example.com/'))['id']}"
    assert app.send("GET", path).headers["location"] == f"{path}/sitemaps"
