from contextlib import closing
from unittest import mock

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapkit.compare import ranges
from sitemapkit.tables import seen, spill


@given(
    st.lists(st.lists(st.text('abé\n,"', max_size=3), max_size=12), max_size=8),
    st.sampled_from([1, 2, 64]),
    st.sampled_from([4, 32]),
)
def test_seen_is_exact_even_when_hashes_collide(batches, hash_bits, largest_run):
    firsts, step = {}, 2 ** (64 - hash_bits)
    colliding = mock.patch.object(seen, "_hashed", lambda keys: keys.hash() // step * step)
    growing = mock.patch.multiple(
        seen, _FILTERS={0: (0, 0), 4: (2**3, 1), 12: (2**6, 3)}, _ROWS=largest_run, _FAN_IN=2
    )
    with colliding, growing, closing(seen.Seen()) as subject:
        for number, keys in enumerate(batches):
            marks = [100 * number + place for place in range(len(keys))]
            expected = [
                None if firsts.setdefault(key, mark) == mark else firsts[key]
                for key, mark in zip(keys, marks, strict=True)
            ]
            found = subject.add(pl.Series(keys, dtype=pl.String), pl.Series(marks, dtype=pl.UInt32))
            assert found.to_list() == expected
        assert subject.count == len(firsts)
        assert subject.marks(pl.Series([*firsts, "other"])).to_list() == [*firsts.values(), None]


def test_a_spill_keeps_its_rows_in_order_across_files():
    parts = [pl.DataFrame({"text": [f"row {n} {m}" for m in range(n)]}) for n in range(30)]
    with (
        mock.patch.object(spill, "_HELD_BYTES", 200),
        closing(spill.Spill(parts[1].schema)) as table,
    ):
        for part in parts:
            table.add(part)
        assert table.scan().collect().equals(pl.concat(parts[1:]))


@pytest.mark.parametrize("most_ranges", [3, 80])
def test_ranges_hold_every_row_in_order_and_never_part_a_url(monkeypatch, most_ranges):
    monkeypatch.setattr(ranges, "_MOST_RANGES", most_ranges)
    urls = [f"/{number * 7919 % 900}" for number in range(1800)] + ["/450"] * 400
    table = pl.DataFrame({"loc": urls}).with_row_index()
    parts = list(ranges.by_range(table.lazy(), len(table), 100))
    in_order = pl.concat(part.sort("loc", maintain_order=True) for part in parts)
    assert in_order.equals(table.sort("loc", maintain_order=True))
    assert sum(part["loc"].n_unique() for part in parts) == 900
    assert sorted(map(len, parts))[-2] <= 200
