import json
import os
import pty
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

import sitemapkit
from sitemapkit.cli.app import COMMANDS
from tests.support.xml import index, urlset

PROGRAM = [sys.executable, "-m", "sitemapkit"]


def test_version(cli):
    assert cli("--version").stdout == f"sitemapkit {sitemapkit.__version__}\n"


def test_help_imports_neither_polars_nor_the_http_client(cli):
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "click" in done.stderr
    assert "polars" not in done.stderr and "urllib3" not in done.stderr


def test_each_command_has_a_python_function_of_its_name():
    assert all(callable(getattr(sitemapkit, name)) for name in COMMANDS if name != "extension")


@pytest.mark.parametrize(
    "arguments",
    [
        "check",
        "check missing.xml",
        "check ftp://example.com/a.xml",
        "check http://[",
        "check a.xml --format pdf",
        "check a.xml -o missing/report.json",
        "check a.xml --pages some",
        "check a.xml --base-url ://",
        "check a.xml --concurrency 0",
        "check a.xml --max-size lots",
        "check a.xml --timeout nan",
        "check a.xml -H nonsense",
        "urls a.xml --include (",
        "urls a.xml --since yesterday",
        "urls a.xml -o .",
        "rules no-such-rule",
    ],
)
def test_bad_usage_exits_with_2_and_a_message(cli, tmp_path, arguments):
    (tmp_path / "a.xml").write_text(urlset("https://example.com/"))
    done = cli(*arguments.split())
    assert (done.returncode, done.stdout, "Error: " in done.stderr) == (2, "", True)


def test_findings_alone_fail_neither_urls_nor_tree(cli, tmp_path):
    (tmp_path / "a.xml").write_text(urlset("https://example.com/?a&b"))
    assert [cli(command, "a.xml").returncode for command in ("urls", "tree", "check")] == [0, 0, 1]
    assert (
        json.loads(cli("tree", "a.xml", "--format", "json").stdout)["sitemaps"][0]["entries"] == 1
    )


def test_a_closed_pipe_ends_urls_quietly(tmp_path):
    (tmp_path / "a.xml").write_text(urlset(*(f"https://example.com/{n}" for n in range(40_000))))
    process = subprocess.Popen(
        [*PROGRAM, "urls", "-q", tmp_path / "a.xml"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert process.stdout.readline() == b"https://example.com/0\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("path", ["sitemap.xml", "slow.xml", ""])
def test_ctrl_c_ends_cleanly_and_leaves_no_file(site, tmp_path, path):
    asked = threading.Event()
    site.fallback = lambda _: asked.set() or (site.closing.wait() and None)
    site["/sitemap.xml"] = index(site / "slow.xml")
    process = subprocess.Popen(
        [*PROGRAM, "urls", site / path, "-o", tmp_path / "out.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert asked.wait(30)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=20)[1].endswith(b"Interrupted.\n")
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_colour_unless_no_color(tmp_path, no_color):
    (tmp_path / "a.xml").write_text(urlset("https://example.com/"))
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    process = subprocess.Popen(
        [*PROGRAM, "check", tmp_path / "a.xml"], stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while block := os.read(ours, 65536):
            shown += block
    os.close(ours)
    assert (process.wait(), b"Reading" in shown, b"\x1b[" in shown) == (0, True, not no_color)


def test_rules_lists_and_explains(cli):
    assert all(
        rule.id in listing for listing in [cli("rules").stdout] for rule in sitemapkit.rules()
    )
    assert "Nested indexing" in cli("rules", "nested-index").stdout


@pytest.mark.parametrize("command", ["check", "urls", "tree"])
def test_the_output_never_replaces_a_file_that_was_read(cli, tmp_path, command):
    (tmp_path / "sitemap.txt").write_text("https://example.com/\n" * 2)
    assert cli(command, ".", "-o", "sitemap.txt").returncode == 2
    assert (tmp_path / "sitemap.txt").read_text() == "https://example.com/\n" * 2


def test_dev_stdout_adds_to_the_shells_redirection(tmp_path):
    (tmp_path / "a.txt").write_text("https://example.com/")
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([*PROGRAM, "urls", tmp_path / "a.txt", "-o", "/dev/stdout"], stdout=log)
    assert (tmp_path / "log").read_text() == "earlier\nhttps://example.com/\n"


def test_a_diff_never_replaces_the_snapshot_that_it_compares(cli, tmp_path):
    (tmp_path / "a.txt").write_text("https://example.com/")
    cli("urls", "a.txt", "-o", "old.parquet")
    before = (tmp_path / "old.parquet").read_bytes()
    assert cli("diff", "old.parquet", "a.txt", "-o", "old.parquet").returncode == 2
    (tmp_path / "sitemap.xml").write_text(index("a.txt"))
    changes = sitemapkit.diff(tmp_path / "old.parquet", tmp_path / "sitemap.xml")
    for name in ("old.parquet", "a.txt"):
        with pytest.raises(sitemapkit.UsageError, match="one of the files that were read"):
            changes.write(tmp_path / name)
    assert (tmp_path / "old.parquet").read_bytes() == before


@pytest.mark.parametrize("target", [".", "robots.txt"])
@pytest.mark.parametrize("command", [["urls"], ["check"], ["tree"], ["diff", "a.txt"]])
def test_no_output_replaces_the_robots_txt_that_was_read(cli, tmp_path, command, target):
    (tmp_path / "a.txt").write_text("https://example.com/")
    (tmp_path / "robots.txt").write_text(line := "Sitemap: https://example.com/a.txt")
    assert cli(*command, target, "-o", "robots.txt").returncode == 2
    assert (tmp_path / "robots.txt").read_text() == line


def test_a_workbook_that_cannot_be_drafted_could_not_run(cli, tmp_path):
    (tmp_path / "a.txt").write_text("https://example.com/")
    done = cli("urls", "a.txt", "-o", "a.xlsx", env={"TMPDIR": str(tmp_path / "absent")})
    assert (done.returncode, "TMPDIR" in done.stderr) == (2, True)
    assert not (tmp_path / "a.xlsx").exists()
