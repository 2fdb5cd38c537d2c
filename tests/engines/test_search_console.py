"""Against a mock that is written from Google's documentation."""

import base64
import json
from functools import partial
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

import sitemapkit
from sitemapkit.engines import search_console
from tests.support.server import Reply, redirect
from tests.support.xml import index, urlset

TOKEN = "ya29.secret-token"
SCOPE = "https://www.googleapis.com/auth/webmasters"


def error(status, message, reason=None, **headers):
    details = {"errors": [{"domain": "global", "reason": reason}]} if reason else {}
    body = {"error": {"code": status, "message": message, **details}}
    return Reply(json.dumps(body), status, headers)


class Google:
    def __init__(self, server, name):
        self.server, self.url, self.name = server, server.url, name
        self.submitted, self.children, self.faults = {}, {}, []
        server.fallback = self.answer

    def answer(self, handler):
        seen, url = handler.seen, urlsplit(handler.seen.path)
        parts = url.path.split("/")[1:]
        if seen.headers.get("authorization") != f"Bearer {TOKEN}":
            return error(401, f"Invalid Credentials: {seen.headers.get('authorization')}")
        if self.faults:
            return self.faults.pop(0)
        if parts == ["webmasters", "v3", "sites"]:
            return json.dumps(
                {"siteEntry": [{"siteUrl": self.name, "permissionLevel": "siteOwner"}]}
            )
        if parts[:3] != ["webmasters", "v3", "sites"] or parts[4:5] != ["sitemaps"] or parts[6:]:
            return Reply("<html><title>Error 404</title></html>", 404)
        if parts[3] != quote(self.name, safe=""):
            return error(403, "User does not have sufficient permission for site", "forbidden")
        if seen.method == "GET":
            parent = parse_qs(url.query).get("sitemapIndex")
            records = self.children.get(parent[0]) if parent else [*self.submitted.values()]
            return json.dumps({"sitemap": records} if records else {})
        path = unquote(parts[5])
        if seen.method == "PUT":
            self.submitted[path] = {"path": path, "isPending": True}
        elif not self.submitted.pop(path, None):
            return error(404, f"'{path}' is not a submitted or a known sitemap.", "notFound")
        return Reply(status=204)


@pytest.fixture
def google(site, new_site, monkeypatch):
    monkeypatch.setenv("SITEMAPKIT_GOOGLE_TOKEN", TOKEN)
    site["/sitemap.xml"] = index(site / "a.xml", site / "b.xml")
    site["/a.xml"], site["/b.xml"] = urlset(site / "1", site / "2"), urlset(site / "3")
    return Google(new_site(), site / "")


@pytest.fixture
def submit(site, google):
    return partial(
        sitemapkit.submit, url=site / "sitemap.xml", property=google.name, endpoint=google.url
    )


@pytest.fixture
def run(cli, google):
    def run(*arguments):
        done = cli(*arguments, "--property", google.name, "--endpoint", google.url)
        assert TOKEN not in done.stdout + done.stderr
        return done

    return run


def test_only_the_index_is_submitted_and_each_secret_stays_with_its_host(site, google, run):
    done = run("submit", site / "sitemap.xml", "--auth", "a:b", "-H", "X-Key: 1")
    assert (done.returncode, list(google.submitted)) == (0, [site / "sitemap.xml"])
    (request,) = google.server.requests
    assert (request.method, request.body, request.headers["content-length"]) == ("PUT", b"", "0")
    assert "x-key" not in request.headers
    assert TOKEN not in str(site.requests)


def test_each_parameter_is_one_path_segment(site, google, submit):
    google.name = "sc-domain:example.com"
    site["/s.xml?a=%20&b"] = urlset("https://www.example.com/")
    url = "https://www.example.com/s.xml?a=%20&b"
    assert submit(url=url, property=google.name, url_map={"www.example.com": site.url}).sent
    assert google.server.paths == [
        "/webmasters/v3/sites/sc-domain%3Aexample.com/sitemaps/"
        "https%3A%2F%2Fwww.example.com%2Fs.xml%3Fa%3D%2520%26b"
    ]


@pytest.mark.parametrize("fault", ["error", "redirect", "root", "outside"])
def test_refusals_send_nothing_unless_forced(site, google, submit, fault):
    given = {}
    if fault == "error":
        site["/b.xml"], said = Reply("", 404), "the check failed"
    elif fault == "redirect":
        site["/old.xml"], given["url"] = redirect("/sitemap.xml"), site / "old.xml"
        said = f"final address, {site / 'sitemap.xml'}"
    elif fault == "root":
        given["url"], said = site.url, f"no sitemap; submit {site / 'sitemap.xml'}"
    else:
        google.name = given["property"] = site / "shop/"
        said = "outside the property"
    result = submit(**given)
    assert (result.ok, result.sent, google.server.requests) == (False, False, [])
    assert said in str(result)
    assert submit(**given, force=True).sent
    assert len(google.submitted) == 1


@pytest.mark.parametrize(
    ("stranger_gets", "is_sent"),
    [
        (Reply(status=401), False),
        (redirect("/login", 302), False),
        (Reply("<html>Sign in</html>"), False),
        (Reply(status=403), True),
    ],
)
@pytest.mark.parametrize("given", [{"auth": "a:b"}, {"headers": {"Authorization": "x"}}, None])
def test_what_needs_credentials_is_not_submitted(site, submit, given, stranger_gets, is_sent):
    content = site.routes["/sitemap.xml"]
    site["/sitemap.xml"] = lambda h: content if "authorization" in h.seen.headers else stranger_gets
    result = submit(**given or {"url": (site / "sitemap.xml").replace("//", "//a:b@")})
    assert (result.sent, "without your credentials" in str(result)) == (is_sent, not is_sent)


def test_the_command_shows_why_it_refused(site, run):
    site["/b.xml"] = Reply("", 404)
    done = run("submit", site / "sitemap.xml")
    assert (done.returncode, "http-error" in done.stderr) == (1, True)


def test_a_dry_run_needs_no_credentials(site, google, run, monkeypatch):
    monkeypatch.delenv("SITEMAPKIT_GOOGLE_TOKEN")
    assert f"PUT {google.url}/" in run("submit", site / "sitemap.xml", "--dry-run").stdout
    assert f"GET {google.url}/" in run("status", "--dry-run").stdout
    assert google.server.requests == []


def test_delete_reads_nothing(site, google, submit):
    google.submitted[site / "sitemap.xml"] = {"path": ""}
    assert submit(delete=True).sent
    assert (google.submitted, site.requests) == ({}, [])
    with pytest.raises(sitemapkit.ServiceError, match="not a submitted"):
        submit(delete=True)


@pytest.mark.parametrize(
    "fault",
    [
        Reply("<html>Busy</html>", 503),
        Reply(status=None),
        error(429, "Too many", **{"Retry-After": "0"}),
        error(403, "Rate limit exceeded", "userRateLimitExceeded"),
    ],
)
def test_passing_faults_are_retried(google, submit, fault):
    google.faults = [fault] * 2
    assert submit().sent
    google.faults = [fault] * 3
    with pytest.raises(sitemapkit.ServiceError):
        submit()
    assert len(google.server.requests) == 6


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(403, "Request had insufficient authentication scopes."), SCOPE),
        (error(403, "Not enabled", "accessNotConfigured"), "Enable the Google Search Console API"),
        (error(403, "The API requires a quota project"), "set-quota-project"),
        (error(400, "Could not process sitemap"), "inside the property"),
        (error(401, f"Bad: {TOKEN}"), "get a new one"),
        (Reply("<html>Not found</html>", 404), "--endpoint"),
        (redirect("/elsewhere"), "HTTP 301"),
    ],
)
def test_errors_say_what_to_do(google, submit, fault, advice):
    google.faults = [fault]
    with pytest.raises(sitemapkit.ServiceError, match=advice) as raised:
        submit()
    assert TOKEN not in str(raised.value) and "<html" not in str(raised.value)
    assert len(google.server.requests) == 1


def test_a_403_names_the_properties_that_the_account_has(google, cli):
    done = cli("status", "--property", "sc-domain:example.com", "--endpoint", google.url)
    assert done.returncode == 2
    assert "Users and permissions" in done.stderr
    assert f"This account has: {google.name} (siteOwner)" in done.stderr


@pytest.mark.parametrize("name", ["example.com", "sc-domain:https://example.com", ""])
def test_an_ambiguous_property_is_refused(submit, name):
    with pytest.raises(sitemapkit.UsageError, match="sc-domain:example"):
        submit(property=name)


def test_a_token_is_not_sent_in_the_clear(submit):
    with pytest.raises(sitemapkit.UsageError, match="https"):
        submit(endpoint="http://api.invalid", dry_run=True)


def test_status(site, google, run):
    def record(name, pages, **more):
        contents = [{"type": "web", "submitted": str(pages), "indexed": "777"}]
        return {"path": site / name, "errors": "0", "warnings": "0", "contents": contents, **more}

    site["/robots.txt"] = f"Sitemap: {site / 'sitemap.xml'}\nSitemap: {site / 'news.xml'}"
    google.submitted = {
        0: record(
            "sitemap.xml", 9, isSitemapsIndex=True, lastDownloaded="2026-03-12T18:29:06.613Z"
        ),
        1: {"path": site / "a.xml", "isPending": True},
        2: {"path": "http://127.0.0.2:1/foreign.xml"},
    }
    google.children[site / "sitemap.xml"] = [record("a.xml", 2, errors="4"), record("old.xml", 7)]
    result = sitemapkit.status(google.name, endpoint=google.url)
    assert [
        (
            r.url.rpartition("/")[2],
            r.google and (r.google.counts.get("web"), r.google.errors),
            r.urls,
        )
        for r in result.rows
    ] == [
        ("sitemap.xml", (9, 0), 3),
        ("a.xml", (2, 4), 2),
        ("b.xml", None, 1),
        ("old.xml", (7, 0), None),
        ("a.xml", (None, 0), 2),
        ("foreign.xml", (None, 0), None),
    ]
    assert result.submitted_twice == {site / "a.xml": site / "sitemap.xml"}
    assert (result.only_in_robots, result.complete) == ([site / "news.xml"], True)
    text = run("status").stdout
    assert all(words in text for words in ("separately", "never listed", "2026-03-12", "pending"))
    assert " 777" not in text
    assert json.loads(run("status", "--format", "json").stdout) == result.to_dict()
    site["/b.xml"] = Reply("", 404)
    assert run("status").returncode == 1


def test_status_of_nothing_and_of_an_answer_that_is_not_the_apis(site, google):
    status = partial(sitemapkit.status, google.name, endpoint=google.url, compare=False)
    assert ("No sitemap has been submitted" in str(status()), site.requests) == (True, [])
    google.faults = [Reply("<html>Sign in</html>")]
    with pytest.raises(sitemapkit.ServiceError, match="no list of sitemaps"):
        status()


def test_calls_wait_for_the_quota(site, google, monkeypatch):
    waits = []
    monkeypatch.setattr(search_console, "_QUOTAS", ((3, 1000),))
    monkeypatch.setattr(search_console.time, "sleep", waits.append)
    google.submitted = {n: {"path": site / str(n), "isSitemapsIndex": True} for n in range(3)}
    sitemapkit.status(google.name, endpoint=google.url, compare=False)
    assert [wait > 900 for wait in waits] == [True]


@pytest.fixture
def account(google, tmp_path, monkeypatch):
    monkeypatch.delenv("SITEMAPKIT_GOOGLE_TOKEN")
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    details = {
        "type": "service_account",
        "project_id": "p",
        "client_email": "robot@p.invalid",
        "private_key": key.decode(),
        "token_uri": google.server / "token",
    }
    google.server["/token"] = json.dumps({"access_token": TOKEN, "expires_in": 3600})
    (tmp_path / "account.json").write_text(json.dumps(details))
    return tmp_path / "account.json"


@pytest.mark.parametrize("named", [True, False])
def test_a_service_account_asks_for_the_least_scope(google, submit, account, named):
    credentials = account if named else None
    assert submit(credentials=credentials).sent
    sitemapkit.status(google.name, endpoint=google.url, credentials=credentials, compare=False)
    grants = [parse_qs(r.body.decode()) for r in google.server.requests if r.path == "/token"]
    claims = [base64.urlsafe_b64decode(g["assertion"][0].split(".")[1] + "==") for g in grants]
    assert [json.loads(claim)["scope"] for claim in claims] == [SCOPE, f"{SCOPE}.readonly"]


def test_faults_of_an_account(google, submit, account):
    google.name = "sc-domain:other.invalid"
    with pytest.raises(sitemapkit.ServiceError, match=r"add robot@p\.invalid"):
        submit()
    google.server["/token"] = Reply('{"error": "invalid_grant", "error_description": "Bad"}', 400)
    with pytest.raises(sitemapkit.ServiceError, match="no access token: invalid_grant"):
        submit()
    with pytest.raises(sitemapkit.UsageError) as raised:
        submit(credentials=account.read_text())
    assert "PRIVATE" not in str(raised.value)
    account.write_text("{}")
    with pytest.raises(sitemapkit.UsageError, match="not a service account"):
        submit(credentials=account)
    with pytest.raises(sitemapkit.UsageError, match="SITEMAPKIT_GOOGLE_TOKEN"):
        submit()


@pytest.mark.parametrize("names", [["old"], ["old", "sitemap"], ["sitemap", "old"]])
def test_status_says_that_a_submitted_address_redirects(site, google, names):
    site["/old.xml"] = redirect(site / "sitemap.xml")
    google.submitted = {name: {"path": site / f"{name}.xml"} for name in names}
    rows = sitemapkit.status(google.name, endpoint=google.url).rows
    problems = {row.url: row.problem for row in rows if row.problem}
    assert list(problems) == [site / "old.xml"]
    assert problems[site / "old.xml"].startswith("redirects to")
