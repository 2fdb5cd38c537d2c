import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.server import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def new_site():
    sites = []

    def start(*arguments, **keywords):
        sites.append(Site(*arguments, **keywords))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def shared():
    """The public corpus and the schemas, which lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Runs the program in `tmp_path`, as a user would."""

    def run(*arguments, stdin=None, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "sitemapkit", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
