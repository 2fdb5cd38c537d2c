"""The same rows give the same bytes, and a change stays in its own child."""

import hashlib
import zlib

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sitemapkit.builder import partition, shelves
from tests.builder.helpers import SITE, T1, T2, entries, listed, pages, snapshot, written

quickly = settings(max_examples=15, suppress_health_check=list(HealthCheck))
_ROW = st.tuples(
    st.builds("/{}/{}".format, st.sampled_from("ab"), st.integers(0, 60)),
    st.sampled_from([None, "2026-01-01", "2026-01-01T00:00:00Z", "2026-02-01"]),
    st.sampled_from([None, "daily", "never"]),
)
_ROWS = st.lists(_ROW, min_size=20, max_size=60)


def test_the_hash_and_the_bytes_are_fixed(build, out):
    """A failure here means that every user's children would be rewritten and redated."""
    url = f"{SITE}/page/1"
    assert (
        partition.stable_hash(pl.Series([url]))[0] == zlib.crc32(url.encode()) * 2654435761 % 2**32
    )
    build(pages(10), max_urls=4)
    whole = b"".join(name.encode() + data for name, data in sorted(snapshot(out).items()))
    assert hashlib.sha256(whole).hexdigest()[:16] == "c2e930ef9c803180"


@quickly
@given(_ROWS, st.randoms())
def test_order_does_not_matter(build, tmp_path_factory, rows, random):
    folders = [tmp_path_factory.mktemp("order") for _ in range(2)]
    for folder in folders:
        build(
            random.sample(rows, len(rows)), output=folder, max_urls=5, split_by="month", gzip=True
        )
    assert snapshot(folders[0]) == snapshot(folders[1])


@quickly
@given(_ROWS, st.integers(61, 999))
def test_one_url_touches_only_its_own_child(build, tmp_path_factory, at, rows, number):
    folder, new = tmp_path_factory.mktemp("change"), f"{SITE}/a/{number}"
    options = {"output": folder, "max_urls": 5, "split_by": "section"}
    at(T1)
    build(rows, **options)
    before, inodes = snapshot(folder), {p.name: p.stat().st_ino for p in folder.iterdir()}
    at(T2)
    result = build([*rows, new], **options)
    touched = [name for name in listed(folder) if name not in result.kept]
    moved = [entry["loc"] for name in touched for entry in entries(folder / name)]
    assert new in moved
    assert (len(touched), len(result.removed)) == (1, 0) or (len(moved), len(result.removed)) == (
        6,
        1,
    )
    assert listed(folder) == {name: T2 if name in touched else T1 for name in listed(folder)}
    assert all((folder / name).stat().st_ino == inodes[name] for name in result.kept)
    assert len(build([*rows, (new, "2026-03-03")], **options).changed) == 1
    build(rows, **options)
    assert {**snapshot(folder), "sitemap.xml": b""} == {**before, "sitemap.xml": b""}


@pytest.mark.parametrize("bucket_bytes", [100, 100_000])
def test_spilling_changes_nothing(build, out, tmp_path, monkeypatch, bucket_bytes):
    sizes = {"huge": 1500, "large": 300, "middling": 45, "small": 20, "one": 1}
    rows = [f"/{section}/{n}" for section, size in sizes.items() for n in range(size)]
    build(rows, split_by="section", max_urls=25)
    monkeypatch.setattr(partition, "_BUCKET_BYTES", bucket_bytes)
    monkeypatch.setattr(shelves, "_HELD_BYTES", 20_000)
    result = build(
        rows, rows[::7], rows[:9], split_by="section", max_urls=25, output=tmp_path / "b"
    )
    assert result.duplicates == len(rows[::7]) + 9
    assert snapshot(tmp_path / "b") == snapshot(out)


def test_urls_with_one_hash(build, out):
    assert zlib.crc32(f"{SITE}/plumless".encode()) == zlib.crc32(f"{SITE}/buckeroo".encode())
    assert build(["/plumless", "/buckeroo"], max_urls=1).duplicates == 0
    assert len(listed(out)) == len(written(out)) == 2
