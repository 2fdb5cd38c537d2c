import json
import subprocess
import sys
import threading
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sitemapkit
from sitemapkit.api.sites_list import read_targets
from tests.support.server import Reply
from tests.support.xml import index, urlset


@pytest.fixture
def sites(new_site):
    started = [new_site() for _ in range(4)]
    for site in started:
        site["/sitemap.xml"] = index(site / "a.xml", site / "b.xml")
        site["/a.xml"], site["/b.xml"] = urlset(site / "1", site / "2"), urlset(site / "3")
    return started


@pytest.fixture
def targets(sites, tmp_path):
    urls = [site / "sitemap.xml" for site in sites]
    (tmp_path / "sites.txt").write_text("\n".join(urls))
    return urls


def test_one_failure_costs_no_other_and_a_rerun_completes(sites, targets, cli, tmp_path):
    sites[0]["/sitemap.xml"] = [Reply("", 503), sites[0].routes["/sitemap.xml"]]
    sites[1]["/b.xml"] = [Reply("", 503), sites[1].routes["/b.xml"]]
    arguments = ("urls", "--targets", "sites.txt", "-o", "parts/", "--retries", "0")
    first = cli(*arguments)
    assert (first.returncode, len(pl.read_parquet(tmp_path / "parts"))) == (1, 8)
    assert "2 sites left for a rerun" in first.stderr and "b.xml: HTTP 503" in first.stderr
    assert cli(*arguments).returncode == 0
    rows = pl.read_parquet(tmp_path / "parts")
    assert sorted(rows["loc", "target"].rows()) == sorted(
        (site / page, site / "sitemap.xml") for site in sites for page in "123"
    )
    assert [len(site.requests) for site in sites] == [4, 6, 3, 3]


def test_a_bad_line_fails_alone_and_repeats_are_one_site(sites, tmp_path):
    given = ["no such thing", sites[0].url, sites[0] / "", "ftp://me:hunter2@x/"]
    result = sitemapkit.urls_many(given, tmp_path / "p")
    assert result.to_polars()["complete", "urls"].rows() == [(False, 0), (True, 3), (False, 0)]
    assert len(result.scan().collect()) == 3
    assert "hunter2" not in str(result.results)


def test_damaged_parts_are_redone_and_drafts_removed(targets, tmp_path):
    first = sitemapkit.urls_many(targets, folder := tmp_path / "p")
    rows, part = first.scan().collect(), folder / first.results[0].part
    part.write_bytes(part.read_bytes()[:50])
    (folder / f".{part.name}.0a1b2c3d.tmp").write_text("half")
    again = sitemapkit.urls_many(targets, folder)
    assert [result.reused for result in again.results] == [False, True, True, True]
    assert_frame_equal(again.scan().collect(), rows)
    assert len(list(folder.iterdir())) == 4


def test_a_worse_second_try_keeps_the_first(sites, targets, tmp_path):
    sites[0]["/b.xml"] = Reply("", 404)
    sitemapkit.urls_many(targets[:1], tmp_path / "p")
    sites[0]["/sitemap.xml"] = Reply("", 404)
    result = sitemapkit.urls_many(targets[:1], tmp_path / "p")
    assert (result.complete, len(result.scan().collect())) == (False, 2)


def test_a_folder_of_another_job_is_refused(targets, tmp_path):
    sitemapkit.urls_many(targets[:1], tmp_path / "p")
    with pytest.raises(sitemapkit.UsageError, match="'include'"):
        sitemapkit.urls_many(targets, tmp_path / "p", include="1")
    with pytest.raises(sitemapkit.UsageError, match="'command'"):
        sitemapkit.check_many(targets[1:], tmp_path / "p")


def test_a_part_is_a_snapshot_without_credentials(sites, targets, tmp_path):
    secret = targets[0].replace("//", "//me:hunter2@")
    sitemapkit.urls_many([secret], tmp_path / "p", headers={"X-Key": "sesame"})
    (part,) = (tmp_path / "p").iterdir()
    assert "authorization" in sites[0].requests[0].headers
    stored = part.name + str(pl.read_parquet_metadata(part)) + pl.read_parquet(part).write_json()
    assert "hunter2" not in stored and "sesame" not in stored
    sites[0]["/b.xml"] = urlset(sites[0] / "4")
    assert sitemapkit.diff(part, targets[0]).summary.startswith("1 added, 1 removed, 0 changed")


def test_check_gives_each_sites_own_findings(sites, targets, cli, tmp_path):
    sites[2]["/b.xml"] = urlset(sites[0] / "foreign")
    for _ in range(2):
        done = cli("check", "--targets", "sites.txt", "-o", "parts", "--ignore", "not-in-robots")
        assert (done.returncode, "1 failed the check" in done.stderr) == (1, True)
    assert "4 kept from an earlier run" in done.stderr
    alone = sitemapkit.check(targets[2], ignore="not-in-robots").to_polars()
    assert alone["rule"].to_list() == ["url-other-site"]
    assert_frame_equal(
        pl.read_parquet(tmp_path / "parts"), alone.with_columns(target=pl.lit(targets[2]))
    )


def test_without_a_folder_the_targets_are_one_run(sites, targets, cli):
    assert cli("urls", "--targets", "sites.txt").stdout.split() == [
        s / p for s in sites for p in "123"
    ]
    assert cli("urls", targets[0], "--cluster", "127.0.0.1:1").returncode == 2
    assert cli("urls").returncode == 2


def test_sites_that_share_a_host_share_its_limit(new_site, tmp_path):
    cdn, lock, busy, peaks = new_site(), threading.Lock(), [], []

    def slow(_):
        with lock:
            busy.append(1)
            peaks.append(len(busy))
        time.sleep(0.03)
        busy.pop()
        return urlset()

    cdn.fallback = slow
    owners = [new_site() for _ in range(4)]
    for number, site in enumerate(owners):
        site["/robots.txt"] = "\n".join(f"Sitemap: {cdn / f'{number}-{n}.xml'}" for n in range(3))
    given = [site.url for site in owners] + [cdn / "x.xml", cdn / "y.xml"]
    assert sitemapkit.urls_many(given, tmp_path, concurrency=2).ok
    assert (len(peaks), max(peaks)) == (14, 2)


def test_a_cancelled_run_is_incomplete_and_can_be_finished(targets, tmp_path):
    cancel = threading.Event()
    stopped = sitemapkit.urls_many(
        targets, tmp_path / "p", sites_at_once=1, cancel=cancel, progress=lambda *_: cancel.set()
    )
    assert [result.complete for result in stopped.results] == [True, False, False, False]
    assert len(sitemapkit.urls_many(targets, tmp_path / "p").scan().collect()) == 12


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "café.example\nhttps://b.example/s.xml?a,b;c",
        "# ours\r\n\r\n  café.example  # the shop\r\nhttps://b.example/s.xml?a,b;c\r\n",
        'Domain\n"café.example",,\n"https://b.example/s.xml?a,b;c",,\n,,\n',
        'Our sites\n\nName;Sitemap URL\nShop;café.example\n"B; b";"https://b.example/s.xml?a,b;c"',
        '#,Domain\n1,café.example\n# 2,off.example\n3,"https://b.example/s.xml?a,b;c"',
        "Client\tURL\n#12 Shop\tcafé.example\nB\thttps://b.example/s.xml?a,b;c\n",
        "café.example\n#1off.example\nhttps://b.example/s.xml?a,b;c",
        "URL\tClient\ncafé.example\tA\n#1off.example\tB\nhttps://b.example/s.xml?a,b;c\tC",
        'Domain,Sitemap URL\ncafé.example,\nb.example,"https://b.example/s.xml?a,b;c"\n,\n',
        "Client\tURL\nShop\tcafé.example\nhttps://b.example/s.xml?a,b;c\n",
        "site\turl\nShop\tcafé.example\nB\thttps://b.example/s.xml?a,b;c\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert read_targets(tmp_path / "t") == ["café.example", "https://b.example/s.xml?a,b;c"]


@pytest.mark.parametrize("lines", [["site", "a.example"], ["a.example", "host", "b.example"]])
def test_no_target_is_taken_for_a_heading(tmp_path, monkeypatch, lines):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site").mkdir()
    (tmp_path / "t").write_text("\n".join(lines))
    assert read_targets("t") == lines


@pytest.mark.parametrize("content", [b"", b"url\n# none\n", b"PK\x03\x04\0\0\x81\x8d"])
def test_a_list_without_targets_is_refused(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(sitemapkit.UsageError):
        read_targets(tmp_path / "t")


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two workers."""
    pytest.importorskip("distributed")
    file, processes = tmp_path / "scheduler.json", []
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", file]
        processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path.parent))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path / "w")
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_parts(sites, targets, cluster, cli, tmp_path):
    address, workers = cluster
    assert cli("urls", "--targets", "sites.txt", "-o", "alone/").returncode == 0
    # Each worker has one thread, so when two sites wait here, both workers are midway.
    both_midway, killed = threading.Barrier(2, workers[0].kill), threading.Event()

    def held(body):
        def answer(_):
            if not killed.is_set():
                both_midway.wait(60)
                killed.set()
            return body

        return answer

    for site in sites:
        site.requests.clear()
        site["/b.xml"] = held(site.routes["/b.xml"])
    done = cli(
        "urls", "--targets", "sites.txt", "-o", "shared/", "--cluster", address, "--timeout", "90"
    )
    assert done.returncode == 0, done.stderr
    assert [worker.poll() is None for worker in workers] == [False, True]
    assert sorted(site.paths.count("/sitemap.xml") for site in sites) == [1, 1, 1, 2]
    alone, shared = (sorted((tmp_path / name).iterdir()) for name in ("alone", "shared"))
    assert [path.name for path in shared] == [path.name for path in alone]
    for ours, theirs in zip(alone, shared, strict=True):
        assert_frame_equal(pl.read_parquet(ours), pl.read_parquet(theirs))
        assert pl.read_parquet_metadata(ours) == pl.read_parquet_metadata(theirs)


def test_parts_from_staging_do_not_pass_for_the_live_site(site, new_site, tmp_path):
    staging = new_site()
    staging["/s.xml"] = urlset(site / "draft")
    assert sitemapkit.urls_many([site / "s.xml"], tmp_path, url_map={site.url: staging.url}).ok
    with pytest.raises(sitemapkit.UsageError, match="'map'"):
        sitemapkit.urls_many([site / "s.xml"], tmp_path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("hosts", [["são.br"], ["são.br", "example.org"], ["ação.pt", "über.de"]])
def test_a_short_list_keeps_its_letters(tmp_path, hosts, encoding):
    (tmp_path / "t").write_bytes("\r\n".join(hosts).encode(encoding))
    assert read_targets(tmp_path / "t") == hosts
