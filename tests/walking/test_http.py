import base64
import gzip
import socket
import ssl
import threading
import time

import pytest
import trustme

import sitemapkit
from sitemapkit.fetch.guard import Guard, is_public
from sitemapkit.protocol.defects import UnreadableError
from tests.support.server import Reply, redirect
from tests.support.xml import index, urlset


def beside_a_good_child(site, answer, **options):
    """The odd child's node, and the URLs. The good one must be read whatever happens."""
    site["/sitemap.xml"] = index(site / "odd.xml.gz", site / "good.xml")
    site["/odd.xml.gz"], site["/good.xml"] = answer, urlset(site / "good")
    result = sitemapkit.urls(site / "sitemap.xml", **options)
    urls = list(result)
    assert urls[-1] == site / "good"
    assert result.complete == (result.sitemaps[1].status == "read")
    return result.sitemaps[1], urls[:-1]


@pytest.mark.parametrize(
    ("layers", "headers"),
    [
        (1, {"Content-Encoding": "gzip"}),
        (1, {"Content-Encoding": "x-gzip"}),
        (2, {"Content-Encoding": "gzip"}),
        (1, {"Content-Type": "text/html"}),
        (0, {"Content-Type": "application/gzip"}),
    ],
)
def test_content_decides_not_the_name_or_the_headers(site, layers, headers):
    body = urlset(site / "a").encode()
    for _ in range(layers):
        body = gzip.compress(body)
    odd, urls = beside_a_good_child(site, Reply(body, headers=headers))
    assert (odd.defects, urls) == ([], [site / "a"])


def test_the_user_agent_is_honest_and_can_be_set(site):
    odd, _ = beside_a_good_child(site, Reply(urlset(site / "a"), 403))
    assert (odd.cause, odd.entries) == ("HTTP 403 Forbidden", 0)
    assert site.requests[0].headers["user-agent"].startswith("sitemapkit/")
    beside_a_good_child(site, urlset(), user_agent="mine")
    assert site.requests[-1].headers["user-agent"] == "mine"


def test_concurrency_is_bounded_and_used(site):
    lock, active, peaks = threading.Lock(), [0], []
    together = threading.Barrier(3, timeout=20)

    def child(handler):
        with lock:
            active[0] += 1
            peaks.append(active[0])
        together.wait()
        with lock:
            active[0] -= 1
        return urlset(site / f"page{handler.path}")

    site.fallback = child
    site["/sitemap.xml"] = index(*(site / f"{n}.xml" for n in range(12)))
    assert list(sitemapkit.urls(site / "sitemap.xml", concurrency=3)) == [
        site / f"page/{n}.xml" for n in range(12)
    ]
    assert max(peaks) == 3


def test_a_passing_fault_is_retried_no_sooner_than_retry_after(site):
    times = []

    def busy_once(_):
        times.append(time.monotonic())
        return urlset(site / "a") if times[1:] else Reply(status=429, headers={"Retry-After": "1"})

    assert beside_a_good_child(site, busy_once)[1] == [site / "a"]
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (404, 1), (401, 1)])
def test_only_passing_faults_are_retried_and_only_so_often(site, status, requests):
    odd, _ = beside_a_good_child(site, Reply(status=status))
    assert (odd.http_status, site.paths.count("/odd.xml.gz")) == (status, requests)


def test_the_rate_spaces_requests(site):
    start = time.monotonic()
    beside_a_good_child(site, urlset(site / "a"), rate=5)
    assert time.monotonic() - start >= 0.4


def test_a_child_that_inflates_to_gigabytes_is_refused(site):
    member = gzip.compress(b" " * 2**24)
    odd, _ = beside_a_good_child(site, gzip.compress(urlset().encode()[:-10]) + member * 256)
    assert "256 MB" in odd.cause and "--max-size" in odd.cause


def test_a_child_that_never_answers_is_given_up(site):
    odd, _ = beside_a_good_child(site, lambda _: site.closing.wait() and None, timeout=1, retries=0)
    assert "--timeout" in odd.cause


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n<urlset>"]
)
def test_a_child_that_trickles_is_given_up(site, start):
    def trickle(handler):
        handler.wfile.write(start)
        while not site.closing.wait(0.05):
            handler.wfile.write(b" ")

    odd, _ = beside_a_good_child(site, trickle, max_time=1)
    assert "--max-time" in odd.cause


def test_a_body_that_ends_early_is_partial(site):
    def cut(handler):
        body = f"{site / 'a'}\n{site / 'half'}".encode()
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + body)

    odd, urls = beside_a_good_child(site, cut, retries=0)
    assert (odd.status, urls) == ("partial", [site / "a"])


def test_redirects_are_bounded(site):
    assert "loop" in beside_a_good_child(site, redirect("/odd.xml.gz"))[0].cause
    site.fallback = lambda handler: redirect(handler.path + "x")
    assert "--max-redirects" in beside_a_good_child(site, redirect("/x"))[0].cause
    assert beside_a_good_child(site, redirect("/x"), max_redirects=0)[0].status == "skipped"


def test_a_query_is_requested_as_written(site):
    target = "/s.xml?from=1&to=%7e2+a|b'"
    site["/sitemap.xml"] = index((site / target).replace("&", "&amp;"))
    site[target] = urlset(site / "a")
    assert list(sitemapkit.urls(site / "sitemap.xml")) == [site / "a"]


def test_credentials_go_only_to_the_typed_origin_and_into_no_output(site, new_site, cli):
    other = new_site()
    site["/sitemap.xml"] = redirect(other / "sitemap.xml")
    other["/sitemap.xml"] = index(other / "gone.xml")
    typed = site.url.replace("//", "//me:s3cret@") + "/sitemap.xml"
    done = cli("check", typed, "-H", "X-Key: t0ken", "--format", "json")
    assert (
        site.requests[0].headers["authorization"]
        == "Basic " + base64.b64encode(b"me:s3cret").decode()
    )
    assert site.requests[0].headers["x-key"] == "t0ken"
    assert "/gone.xml" in other.paths
    assert not any(
        {"authorization", "x-key"} & request.headers.keys() for request in other.requests
    )
    assert not any(secret in done.stdout + done.stderr for secret in ("s3cret", "t0ken"))


def test_tls_is_verified_and_the_ca_variable_is_honoured(new_site, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = new_site(tls=context)
    site["/sitemap.xml"] = urlset(site / "a")
    assert sitemapkit.tree(site / "sitemap.xml").sitemaps[0].cause.startswith("TLS failed")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    assert list(sitemapkit.urls(site / "sitemap.xml")) == [site / "a"]


def test_the_proxy_variable_is_honoured(site, new_site, monkeypatch):
    proxy = new_site()
    proxy[site / "sitemap.xml"] = urlset(site / "a")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert list(sitemapkit.urls(site / "sitemap.xml")) == [site / "a"]
    assert site.requests == []


def test_a_refused_connection_is_a_cause_not_an_exception():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        tree = sitemapkit.tree(f"http://127.0.0.1:{unused.getsockname()[1]}/sitemap.xml", retries=0)
    assert tree.sitemaps[0].cause.startswith("could not connect")


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1%eth0",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "ff02::1",
        "::10.0.0.1",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_a_public_target_never_leads_to_a_private_address():
    guard = Guard(allow_private=True)
    guard.admit("example.com", ["93.184.216.34", "2606:2800:220:1::1"])
    with pytest.raises(UnreadableError, match="private address"):
        guard.admit("example.com", ["93.184.216.34", "127.0.0.1"])


def test_the_guard_stops_the_connection_itself(site):
    tree = sitemapkit.tree(site / "sitemap.xml", allow_private=False)
    assert "private address" in tree.sitemaps[0].cause
    assert site.requests == []


def test_cancel_aborts_a_request_in_flight_and_keeps_what_was_read(site):
    cancel = threading.Event()
    site["/sitemap.xml"] = index(site / "good.xml", site / "slow.xml")
    site["/good.xml"] = urlset(site / "a")
    site["/slow.xml"] = lambda _: site.closing.wait() and None
    report = sitemapkit.check(
        site / "sitemap.xml", cancel=cancel, progress=lambda p: p.urls and cancel.set()
    )
    assert [s.status for s in report.sitemaps] == ["read", "read", "skipped"]
    assert (report.counts["urls"], report.counts["errors"], report.complete) == (1, 0, False)
