"""Dates against a baseline, and a folder that is whole whatever happens to the build."""

import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sitemapkit import UsageError
from sitemapkit.builder import stage
from tests.builder.helpers import SITE, T1, T2, T3, listed, pages, snapshot, written
from tests.support.server import Reply, redirect
from tests.support.xml import urlset

OLD = ["/kept/1", "/changed/1", "/changed/2", "/removed/1"]
NEW = ["/kept/1", "/changed/1", "/added/1"]
DATES = {"sitemap-added.xml": T2, "sitemap-changed.xml": T2, "sitemap-kept.xml": T1}

# Forks a build for each step, which is killed just before that rename or removal.
KILLER = """
import itertools, json, os, shutil, signal, sys
folder, rows = sys.argv[1], json.loads(sys.argv[2])
import sitemapkit.api.build, filelock
for step in itertools.count():
    copy = shutil.copytree(folder, f"{folder}-{step}")
    if os.fork() == 0:
        left = itertools.count(step, -1)
        def watch(event, _):
            if event in ("os.rename", "os.remove", "os.rmdir") and next(left) == 0:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(watch)
        sitemapkit.build(rows, output=copy, base_url=sys.argv[3], split_by="section")
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


@pytest.fixture
def split(build):
    return lambda rows, **options: build(rows, split_by="section", **options)


def test_dates_follow_content_and_only_our_stale_files_go(split, out, at):
    split(OLD)
    shutil.copy(out / "sitemap-removed.xml", out / "sitemap-backup.xml")
    (out / "sitemap-theirs.xml").write_text(urlset(SITE))
    before = snapshot(out)
    at(T2)
    planned = split(NEW, dry_run=True, robots=out / "robots.txt")
    assert snapshot(out) == before
    result = split(NEW)
    assert result.files == planned.files
    assert (result.added, result.removed) == (["sitemap-added.xml"], ["sitemap-removed.xml"])
    assert result.changed == ["sitemap-changed.xml", "sitemap.xml"]
    assert listed(out) == DATES
    assert set(snapshot(out)) == {*DATES, "sitemap.xml", "sitemap-backup.xml", "sitemap-theirs.xml"}


def test_two_builds_in_a_second_give_two_dates(build, out, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    assert build(["/a"]).children[0].lastmod < build(["/b"]).children[0].lastmod


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-kept.xml"])
def test_a_foreign_file_needs_force(split, out, file, name):
    file(f"out/{name}", urlset(SITE))
    with pytest.raises(UsageError, match="--force"):
        split(NEW)
    assert snapshot(out) == {name: urlset(SITE).encode()}
    split(NEW, force=True)
    assert len(written(out)) == 3


def test_a_damaged_child_is_rewritten(split, out, at):
    split(OLD, gzip=True)
    child = out / "sitemap-kept.xml.gz"
    child.write_bytes(child.read_bytes()[:-4])
    assert split(OLD, gzip=True).changed == [child.name]


def test_the_live_index_as_baseline(split, out, site, at, tmp_path):
    options = {"base_url": site.url, "previous": site / "sitemap.xml", "retries": 0}
    assert not split(OLD, **options).has_baseline
    for name, data in snapshot(out).items():
        site[f"/{name}"] = data
    shutil.move(out, tmp_path / "deployed")
    at(T2)
    for previous in (site / "sitemap.xml", site.url, site / "robots.txt", tmp_path / "deployed"):
        result = split(NEW, **{**options, "previous": previous})
        assert (listed(out), result.removed) == (DATES, ["sitemap-removed.xml"])
        shutil.rmtree(out)
    for path, answer in (
        ("/sitemap-kept.xml", Reply(status=503)),
        ("/sitemap.xml", site.routes["/sitemap.xml"][:-30]),
        ("/sitemap.xml", Reply(status=403)),
        ("/sitemap.xml", "<!DOCTYPE html><html></html>"),
        ("/sitemap.xml", redirect("http://127.0.0.2:1/sitemap.xml")),
    ):
        site[path] = answer
        with pytest.raises(UsageError, match=f"--previous: .*{path}"):
            split(NEW, **options)
        assert not out.exists()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_each_step(split, out, at, tmp_path):
    split(OLD)
    at(T2)
    subprocess.run([sys.executable, "-c", KILLER, out, json.dumps(NEW), SITE], check=True)
    copies = list(tmp_path.glob("out-*"))
    assert len(copies) >= 8
    at(T3)
    for folder in copies:
        assert f"{SITE}/kept/1" in written(folder)
        moved = {
            "sitemap-added.xml": (folder / "sitemap-added.xml").exists(),
            "sitemap-changed.xml": b"changed/2"
            not in (folder / "sitemap-changed.xml").read_bytes(),
        }
        split(NEW, output=folder)
        assert listed(folder) == DATES | {name: T3 for name in moved if not moved[name]}
        assert set(snapshot(folder)) == {*DATES, "sitemap.xml"}


def test_a_journal_of_version_1_is_read(split, out, file):
    split(OLD)
    shutil.copy(out / "sitemap-kept.xml", out / "sitemap-orphan.xml")
    outside = shutil.copy(out / "sitemap-kept.xml", out.parent)
    journal = {"version": 1, "dates": {}, "owned": ["sitemap-orphan.xml", "../sitemap-kept.xml"]}
    file("out/.sitemapkit-journal.json", json.dumps({**journal, "version": 2}))
    with pytest.raises(UsageError, match="later sitemapkit"):
        split(OLD)
    file("out/.sitemapkit-journal.json", json.dumps(journal))
    assert split(OLD).removed == ["sitemap-orphan.xml"]
    assert outside in map(str, out.parent.iterdir())


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_changes_nothing(split, out, at, monkeypatch, files_that_fit):
    split(OLD)
    before, room, draft = snapshot(out), iter(range(files_that_fit)), stage.Stage.draft

    def filling(self, name, content):
        fits = next(room, None) is not None
        draft(self, name, content if fits else content[:20])
        if not fits:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(stage.Stage, "draft", filling)
    at(T2)
    with pytest.raises(UsageError, match="No space left"):
        split(NEW)
    assert snapshot(out) == before


def test_builds_do_not_interleave(build, out):
    order = []

    def run(number):
        def note(progress):
            order.extend([number] * (progress.step == "writing"))

        build(pages(12, number * 100), max_urls=1, progress=note)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    assert order == sorted(order, key=order.index)
    assert sorted(written(out)) == sorted(pages(12, order[-1] * 100))
    assert set(snapshot(out)) == {*listed(out), "sitemap.xml"}


OURS = f"Sitemap: {SITE}/sitemap.xml".encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"# caf\xe9\r\nUser-agent: *", b"# caf\xe9\r\nUser-agent: *\r\n" + OURS + b"\r\n"),
        (b"\xef\xbb\xbf" + OURS + b" # x", b"\xef\xbb\xbf" + OURS + b" # x"),
        (b"Sitemap: http://www.example.com/sitemap.xml # x\n\n", OURS + b" # x\n\n"),
        (b"Sitemap: /sitemap.xml\n", OURS + b"\n"),
        (
            b"Sitemap: https://a.example/sitemap.xml\n",
            b"Sitemap: https://a.example/sitemap.xml\n" + OURS + b"\n",
        ),
    ],
)
def test_robots(build, file, before, after):
    robots = file("robots.txt", before)
    build(["/a"], robots=robots)
    assert robots.read_bytes() == after
    assert build(["/a"], robots=robots).robots == "kept"


def test_blocked_pages_are_pointed_out(build, file):
    file("out/robots.txt", "User-agent: *\nDisallow: /private")
    assert "blocks 1 row" in build(["/a", "/private/b"]).warnings[0]


def test_the_summary(cli, file):
    file("a.txt", "/a/1\n/a/1\n/b/1\n")
    file("b.txt", "/a/1\n/c/1\nNone\n")
    options = ("-o", "out", "--base-url", SITE, "--split-by", "section")
    assert "1 duplicate merged" in cli("build", "a.txt", *options).stderr
    refused = cli("build", "b.txt", *options)
    assert (refused.returncode, "b.txt, row 3" in refused.stderr) == (2, True)
    lines = cli("build", "b.txt", *options, "--skip-invalid", "--dry-run").stderr.splitlines()
    assert [line.split()[:2] for line in lines[:4]] == [
        ["kept", "sitemap-a.xml"],
        ["added", "sitemap-c.xml"],
        ["changed", "sitemap.xml"],
        ["removed", "sitemap-b.xml"],
    ]
    result = json.loads(cli("build", "b.txt", *options, "--skip-invalid", "--format=json").stdout)
    assert (result["urls"], result["invalid_rows"][0]["value"]) == (2, "None")
