"""`sitemapkit serve` as a process."""

import os
import signal
import subprocess
import sys

import pytest
import urllib3

from tests.web.conftest import Stall


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_it_says_where_it_runs_and_ends_cleanly_during_a_check(site, tmp_path, ending):
    site.fallback = stall = Stall()
    command = [sys.executable, "-m", "sitemapkit", "serve", "--no-open", "--port", "0"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            urllib3.request("POST", f"{url}api/checks", json={"url": site.url}, timeout=60)
            assert stall.asked.wait(20)
            process.send_signal(ending)
            assert process.wait(20) == 0
        finally:
            process.kill()
        assert process.stderr.read() == "Press Ctrl+C to stop.\n"
    assert not list(tmp_path.iterdir())
