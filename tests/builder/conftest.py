import pytest

import sitemapkit
from tests.builder.helpers import EPOCHS, SITE, T1


@pytest.fixture(autouse=True)
def at(monkeypatch):
    """Sets the time of the builds that follow."""

    def set_time(time):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", EPOCHS[time])

    set_time(T1)
    return set_time


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def build(out):
    def run(*sources, **options):
        return sitemapkit.build(*sources, **{"output": out, "base_url": SITE, **options})

    return run


@pytest.fixture
def file(tmp_path):
    def write(name, data):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write
