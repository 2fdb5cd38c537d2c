"""Against a mock that is written from the protocol's documentation."""

import json
from functools import partial

import pytest

import sitemapkit
from tests.support.server import Reply, redirect
from tests.support.xml import entry, index, urlset

KEY = "0123-secret-KEY"


@pytest.fixture
def engine(site, new_site):
    site[f"/{KEY}.txt"] = f"\ufeff{KEY}\r\n"
    server = new_site()
    server["/indexnow"] = Reply()
    return server


@pytest.fixture
def announce(site, engine):
    def run(old, new, **options):
        site["/s.xml"] = urlset(*new)
        options = {"key": KEY, "endpoint": engine / "indexnow"} | options
        return sitemapkit.indexnow(urlset(*old).encode(), site / "s.xml", **options)

    return run


def sent(engine):
    return [json.loads(request.body) for request in engine.requests]


def test_added_changed_and_removed_pages_are_announced(site, engine, announce):
    edited = entry(site / "edited", "<lastmod>2026-01-01</lastmod>")
    old, new = [site / "same", site / "gone", site / "edited"], [site / "same", site / "é", edited]
    result = announce(old, new, auth="a:b")
    urls = [site / "edited", site / "gone", site / "é"]
    assert sent(engine) == [{"host": site.url[len("http://") :], "key": KEY, "urlList": urls}]
    assert engine.requests[0].headers["content-type"] == "application/json; charset=utf-8"
    assert (result.ok, result.sent, list(result)) == (True, 3, urls)
    assert not any("authorization" in r.headers for r in (engine.requests[0], site.requests[-1]))


def test_nothing_is_sent_without_a_change_or_past_max_removed(site, engine, announce):
    assert announce([site / "a"], [site / "a"]).ok
    assert not announce([site / "a"], [site / "b"], max_removed=0).ok
    assert engine.requests == []


def test_unknown_pages_are_never_announced(site, engine, cli, tmp_path):
    (tmp_path / "old.xml").write_text(urlset(site / "lost"))
    site["/s.xml"], site["/a.xml"] = index(site / "a.xml", site / "b.xml"), urlset(site / "new")
    arguments = ("indexnow", "old.xml", site / "s.xml", "--endpoint", engine / "indexnow")
    rehearsal = cli(*arguments, "--key", KEY, "--dry-run")
    assert (rehearsal.stdout, engine.requests) == (site / "new\n", [])
    done = cli(*arguments, env={"SITEMAPKIT_INDEXNOW_KEY": KEY})
    assert (done.returncode, sent(engine)[0]["urlList"]) == (1, [site / "new"])
    assert KEY not in rehearsal.stderr + done.stdout + done.stderr


def test_batches_of_ten_thousand(site, engine, announce):
    pages = [site / str(number) for number in range(20_001)]
    engine["/indexnow"] = [Reply(status=429, headers={"Retry-After": "0"}), Reply(status=202)]
    result = announce([], pages)
    batches = [body["urlList"] for body in sent(engine)[1:]]
    assert [len(batch) for batch in batches] == [10_000, 10_000, 1]
    assert [url for batch in batches for url in batch] == sorted(pages)
    assert (result.ok, result.pending) == (True, True)
    engine["/indexnow"] = [Reply(), Reply(status=403)]
    with pytest.raises(sitemapkit.ServiceError, match="10,000 of 20,001"):
        announce([], pages)


@pytest.mark.parametrize(
    ("status", "meaning", "tries"),
    [(400, "malformed", 1), (403, "key file", 1), (422, "host", 1), (429, "too many", 3)],
)
def test_refusals(site, engine, announce, status, meaning, tries):
    engine["/indexnow"] = Reply(f"Bad key {KEY}", status)
    with pytest.raises(sitemapkit.ServiceError, match=meaning) as raised:
        announce([], [site / "a"])
    assert (KEY in str(raised.value), len(engine.requests)) == (False, tries)


@pytest.mark.parametrize("fault", ["absent", "page", "away"])
def test_the_key_file_is_confirmed_first(site, new_site, engine, announce, fault):
    other = new_site("127.0.0.2")
    site[f"/{KEY}.txt"] = {
        "absent": Reply("", 404),
        "page": f"<html>No page is called {KEY}</html>",
        "away": redirect(other / f"{KEY}.txt"),
    }[fault]
    with pytest.raises(sitemapkit.ServiceError, match="does not serve the key") as raised:
        announce([], [site / "a"])
    assert (KEY in str(raised.value), engine.requests, other.requests) == (False, [], [])


def test_another_host_learns_the_key_only_if_allowed(site, new_site, engine, announce):
    other = new_site("127.0.0.2")
    other[f"/{KEY}.txt"] = KEY
    both = partial(announce, [], [site / "a", other / "b"])
    result = both()
    assert (result.ok, result.sent, result.left_out, other.requests) == (False, 1, 1, [])
    assert both(allow_hosts="127.0.0.2").ok
    assert [body["urlList"] for body in sent(engine)] == [[site / "a"]] * 2 + [[other / "b"]]


def test_a_key_file_covers_its_own_folder(site, engine, announce):
    site["/shop/k.txt"] = KEY
    result = announce([], [site / "shop/a", site / "shopping"], key_location=site / "shop/k.txt")
    (body,) = sent(engine)
    assert (body["keyLocation"], body["urlList"]) == (site / "shop/k.txt", [site / "shop/a"])
    assert result.left_out == 1


def test_files_without_an_address(site, engine):
    run = partial(sitemapkit.indexnow, urlset().encode(), key=KEY, endpoint=engine / "indexnow")
    assert run(urlset(site / "a", "/relative").encode()).sent == 1
    with pytest.raises(sitemapkit.UsageError, match="--base-url"):
        run(urlset(site / "a", "http://127.0.0.2:1/b").encode())


@pytest.mark.parametrize("key", ["short", "has space in it", "../../etc/passwd"])
def test_a_malformed_key_is_refused_unquoted(announce, key):
    with pytest.raises(sitemapkit.UsageError) as raised:
        announce([], [], key=key)
    assert key not in str(raised.value)


def test_each_change_that_is_left_out_is_given_its_own_reason(site, announce):
    new = [site / "blog/a", site / "a b", site / "shop/c"]
    result = announce([], new)
    assert (result.sent, result.invalid, result.ok) == (2, 1, False)
    assert "1 invalid URL left out" in result.summary and "cover" not in result.summary
    site["/blog/key.txt"] = KEY
    summary = announce([], new, key_location=site / "blog/key.txt").summary
    assert "1 left out that the key does not cover (outside the folder" in summary
