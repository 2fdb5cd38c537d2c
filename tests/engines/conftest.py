import pytest

from sitemapkit.engines import client


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch, tmp_path):
    """Whatever credentials this machine has are out of reach, and so is a metadata server."""
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    monkeypatch.delenv("SITEMAPKIT_GOOGLE_TOKEN", raising=False)
    monkeypatch.delenv("SITEMAPKIT_INDEXNOW_KEY", raising=False)
    monkeypatch.setattr(client, "_FIRST_BACKOFF_SECONDS", 0.01)
