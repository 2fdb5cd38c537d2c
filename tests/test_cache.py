import gzip
import hashlib
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate, parsedate_to_datetime

import pytest

import sitemapkit
from tests.support.server import Reply
from tests.support.xml import entry, index, urlset

LONG_AGO = 1_700_000_000


class File:
    """Answers conditional requests as a static server does, and counts the bodies it sends."""

    def __init__(self, body, validator="etag", modified=LONG_AGO):
        self.body, self.validator, self.modified, self.sent = body, validator, modified, 0

    def __call__(self, handler):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        date = {"Last-Modified": formatdate(self.modified, usegmt=True)}
        headers = {
            "etag": {"ETag": f'"{hashlib.sha1(body).hexdigest()}"', **date},
            "nginx": {"ETag": f'"{self.modified:x}-{len(body):x}"', **date},
            "date": date,
            None: {},
        }[self.validator]
        asked = handler.seen.headers
        condition = asked.get("if-none-match") or asked.get("if-modified-since")
        if condition in headers.values():
            return Reply(status=304, headers=headers)
        self.sent += 1
        return Reply(body, headers=headers)


@pytest.fixture
def read(site, tmp_path):
    def run(**options):
        return list(sitemapkit.urls(site / "s.xml", cache=tmp_path / "c", retries=0, **options))

    return run


@pytest.fixture
def entries(tmp_path):
    return lambda: [path for path in (tmp_path / "c").rglob("*") if path.is_file()]


def list_children(site, *names, lastmod="2026-01-01"):
    fields = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    site["/s.xml"] = index(*(entry(site / name, fields, "sitemap") for name in names))


@pytest.mark.parametrize("validator", ["etag", "nginx", "date"])
def test_an_unchanged_file_is_sent_once_and_a_change_is_seen(site, read, validator):
    site["/s.xml"] = file = File(gzip.compress(urlset(site / "a").encode()), validator)
    assert (read(), read(), file.sent) == ([site / "a"], [site / "a"], 1)
    file.body, file.modified = urlset(site / "b"), LONG_AGO + 5
    assert (read(), read(), file.sent) == ([site / "b"], [site / "b"], 2)


@pytest.mark.parametrize("validator", ["etag", "nginx", "date"])
@pytest.mark.parametrize("when", ["this second", "epoch"])
def test_a_change_under_the_same_date_is_seen(site, read, validator, when):
    modified = 1 if when == "epoch" else int(time.time()) + 1
    site["/s.xml"] = file = File(urlset(site / "a"), validator, modified)
    read()
    file.body = urlset(site / "b")
    assert read() == [site / "b"]


def test_a_rollback_to_an_older_file_is_seen(site, read):
    site["/s.xml"] = File(urlset(site / "new"), "date")
    read()
    older = {"Last-Modified": formatdate(LONG_AGO - 99, usegmt=True)}
    site["/s.xml"] = [Reply(status=304, headers=older), Reply(urlset(site / "old"), headers=older)]
    assert read() == [site / "old"]


def test_a_rollback_is_seen_where_a_304_names_no_date(site, read):
    state = {"page": "new", "modified": LONG_AGO, "sent": 0}

    def like_pythons_server(handler):
        since = handler.seen.headers.get("if-modified-since")
        if since and parsedate_to_datetime(since).timestamp() >= state["modified"]:
            return Reply(status=304)
        state["sent"] += handler.command == "GET"
        date = formatdate(state["modified"], usegmt=True)
        return Reply(urlset(site / state["page"]), headers={"Last-Modified": date})

    site["/s.xml"] = like_pythons_server
    assert (read(), read(), state["sent"]) == ([site / "new"], [site / "new"], 1)
    state.update(page="old", modified=LONG_AGO - 99)
    assert read() == [site / "old"]


def test_an_entry_of_format_1_is_used(site, read, tmp_path):
    site["/s.xml"] = Reply(status=304)
    asker = hashlib.sha256(b'["sitemapkit/0.1.0", [], true]').digest()
    details = b'{"headers": {}, "condition": {"if-none-match": "1"}, "lastmod": null}\n'
    content = details + urlset(site / "kept").encode()
    path = (
        tmp_path / "c/responses-1" / hashlib.sha256(asker + (site / "s.xml").encode()).hexdigest()
    )
    path.parent.mkdir(parents=True)
    path.write_bytes(b"sitemapkit-cache 1 %08x\n" % zlib.crc32(content) + content)
    assert read() == [site / "kept"]


def test_a_failure_is_not_hidden_and_costs_no_entry(site, read):
    site["/s.xml"] = file = File(urlset(site / "a"))
    read()
    site["/s.xml"] = Reply("busy", 503)
    assert read() == []
    site["/s.xml"] = file
    assert (read(), file.sent) == ([site / "a"], 1)


def test_the_report_equals_a_fresh_one(site, tmp_path):
    list_children(site, "a.xml")
    site["/a.xml"] = file = File(urlset(site / "a?x&y"))
    fresh = sitemapkit.check(site / "s.xml").to_dict()
    for _ in range(2):
        assert sitemapkit.check(site / "s.xml", cache=tmp_path).to_dict() == fresh
    assert file.sent == 2
    assert not sitemapkit.tree(site / "a.xml", cache=tmp_path, max_size=50).complete


@pytest.mark.parametrize("framed", [True, False])
def test_a_cut_body_is_not_stored(site, read, entries, framed):
    body = urlset(site / "a", site / "b").encode()

    def cut(handler):
        length = b"Content-Length: %d\r\n" % len(body) if framed else b""
        handler.wfile.write(b'HTTP/1.1 200 OK\r\nETag: "1"\r\n' + length + b"\r\n" + body[:-25])
        handler.close_connection = True

    site["/s.xml"] = cut
    assert (read(), entries()) == ([site / "a"], [])


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b.replace(b"/a<", b"/z<"), bytes.upper]
)
def test_a_damaged_entry_is_fetched_again(site, read, entries, damage):
    site["/s.xml"] = file = File(urlset(site / "a"))
    read()
    (path,) = entries()
    path.write_bytes(damage(path.read_bytes()))
    assert (read(), read(), file.sent) == ([site / "a"], [site / "a"], 2)


def test_credentials_keep_entries_apart_and_are_not_stored(site, read, entries):
    def personal(handler):
        asked = handler.seen.headers
        if "if-none-match" in asked:
            return Reply(status=304)
        page = str(len(asked.get("authorization", "") + asked.get("x-key", "")))
        return Reply(urlset(site / page), headers={"ETag": '"1"', "Set-Cookie": "id=crumb"})

    site["/s.xml"] = personal
    askers = [{}, {"auth": "me:hunter2"}, {"auth": "me:x"}, {"headers": {"X-Key": "sesame"}}]
    first = [read(**asker)[0] for asker in askers]
    assert len(set(first)) == 4
    assert [read(**asker)[0] for asker in askers] == first
    stored = b"".join(path.read_bytes() for path in entries())
    assert not any(word in stored for word in (b"hunter2", b"bWU6", b"sesame", b"crumb"))


def test_trust_lastmod_asks_only_for_what_moved(site, read):
    list_children(site, "a.xml")
    site["/a.xml"] = file = File(urlset(site / "a"), None)
    read()
    file.body = urlset(site / "b")
    assert (read(trust_lastmod=True), file.sent) == ([site / "a"], 1)
    list_children(site, "a.xml", lastmod="2026-01-02")
    assert read(trust_lastmod=True) == [site / "b"]
    list_children(site, "a.xml", lastmod=None)
    file.body = urlset(site / "c")
    assert read(trust_lastmod=True) == [site / "c"]


@pytest.mark.parametrize("bad", ["<html><body>Back soon</body></html>", urlset("http://a/")[:-12]])
def test_trust_lastmod_does_not_keep_a_bad_answer(site, read, bad):
    list_children(site, "a.xml")
    site["/a.xml"] = [bad, urlset(site / "a")]
    read(trust_lastmod=True)
    assert read(trust_lastmod=True) == [site / "a"]


def test_an_interrupted_run_carries_on_and_two_runs_share(site, read):
    files = {f"{n}.xml": File(urlset(site / str(n))) for n in range(12)}
    site.routes |= {f"/{name}": file for name, file in files.items()}
    list_children(site, *files)

    def interrupt(progress):
        if progress.sitemap.url.endswith("/0.xml"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read(progress=interrupt)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: read(), range(2)))
    assert results == [[site / str(n) for n in range(12)]] * 2
    assert files["0.xml"].sent == 1


def test_the_size_is_bounded_and_a_site_too_large_still_gains(site, read, entries):
    files = {f"{n}.xml": File(urlset(site / f"{n}{'x' * 900}")) for n in range(20)}
    site.routes |= {f"/{name}": file for name, file in files.items()}
    list_children(site, *files)
    assert len(read(cache_size="10k", concurrency=1)) == 20
    (foreign := entries()[0].with_name("notes.txt")).write_text("mine")
    time.sleep(0.05)
    assert len(read(cache_size="10k", concurrency=1)) == 20
    assert sum(file.sent == 1 for file in files.values()) >= 5
    time.sleep(0.05)
    site["/s.xml"] = other = File(urlset(site / ("y" * 2000)))
    assert (read(cache_size="10k"), other.sent) == (read(cache_size="10k"), 1)
    assert sum(path.stat().st_size for path in entries() if path != foreign) <= 10 * 1024
    assert foreign.exists()


def test_pages_bypass_the_cache(site, tmp_path):
    site["/s.xml"], site["/p"] = urlset(site / "p"), (page := File("<html></html>"))
    for _ in range(2):
        sitemapkit.check(site / "s.xml", pages="all", cache=tmp_path)
    assert page.sent == 2


def test_a_cache_that_is_a_file_is_refused(cli, site, tmp_path):
    (tmp_path / "c").write_text("")
    done = cli("urls", site / "s.xml", "--cache", "c")
    assert (done.returncode, "Cannot use c as a cache" in done.stderr) == (2, True)


@pytest.mark.parametrize("to_head", [Reply(status=None), Reply(status=503), Reply(status=405)])
def test_a_server_that_refuses_head_costs_only_a_download(site, tmp_path, to_head):
    whole = Reply(urlset(site / "a"), headers={"Last-Modified": formatdate(LONG_AGO, usegmt=True)})
    site["/s.xml"] = [whole, Reply(status=304), to_head, whole]
    for _ in range(2):
        assert list(sitemapkit.urls(site / "s.xml", cache=tmp_path)) == [site / "a"]
    assert [request.method for request in site.requests] == ["GET", "GET", "HEAD", "GET"]
