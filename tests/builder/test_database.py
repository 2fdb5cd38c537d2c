"""SQL sources, on SQLite and on a PostgreSQL server that the tests start."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from sitemapkit import UsageError
from tests.builder.helpers import SITE, listed, written

PASSWORD = "s3cr@t/w0rd"


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL is absent")
    user = "postgres" if os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "site", "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -c timezone=UTC -F"
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            yield f"127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def test_postgresql(postgres, build, cli, out):
    query = (
        "SELECT '/p/' || n AS url, timestamptz '2026-10-15 14:30:00.5+02' AS updated_at, "
        "0.80 AS priority, ARRAY['/i.jpg'] AS images, n % 2 AS odd FROM generate_series(1, 3) n"
    )
    build(f"postgres://site:{PASSWORD}@{postgres}", query=query, split_by="odd")
    assert list(listed(out)) == ["sitemap-0.xml", "sitemap-1.xml"]
    assert written(out)[f"{SITE}/p/2"] == {
        "lastmod": "2026-10-15T12:30:00+00:00",
        "priority": "0.80",
    }
    for url, sql, cause in (
        (f"postgresql://site:{PASSWORD}x@{postgres}", query, "authentication failed"),
        (f"postgresql://site@{postgres}?password={PASSWORD}", "SELECT nothing", "does not exist"),
        (f"postgresql://site:{PASSWORD}@127.0.0.1:port/x", query, "failed"),
        (f"postgrs://site:{PASSWORD}@{postgres}", query, "postgrs"),
    ):
        done = cli("build", url, "--query", sql, "-o", out)
        assert done.returncode == 2 and cause in done.stderr
        assert not any(part in done.stderr + done.stdout for part in ("s3cr", "w0rd"))


def test_sqlite(build, out, tmp_path):
    url = f"sqlite:///{tmp_path}/site.db"
    with pytest.raises(UsageError, match="No such database"):
        build(url, query="SELECT 1")
    with closing(sqlite3.connect(tmp_path / "site.db")) as database, database:
        database.execute("CREATE TABLE pages AS SELECT '/a:b' path, '2026-10-15 10:00:00' modified")
    with pytest.raises(UsageError, match="readonly"):
        build(url, query="DROP TABLE pages")
    build(url, query="SELECT * FROM pages WHERE path LIKE '%:b'")
    assert written(out) == {f"{SITE}/a:b": {"lastmod": "2026-10-15"}}
