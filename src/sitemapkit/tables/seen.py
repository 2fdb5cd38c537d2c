"""Exact duplicate detection over a stream, with the text on disk."""

import mmap
import tempfile
from itertools import accumulate, product
from typing import NamedTuple

import polars as pl

from sitemapkit.tables.rows import constant, equals_previous, first_not_below, rows_at
from sitemapkit.tables.text import joined

# A label is a hash whose low bits give way to a row number: one column sorts far sooner than two.
_ROWS = 2**22
# So many runs of one size merge, if their rows can still be numbered.
_FAN_IN = 6
# From so many keys on, the filter has so many bits, and each key sets so many of them.
_FILTERS = {0: (0, 0), 20_000: (2**26, 1), 1_200_000: (2**28, 2), 16_000_000: (2**31, 3)}
# A key's bits lie within one line of the processor's cache.
_LINE_BITS = 512
_WINDOW_BYTES = 16 * 1024 * 1024


class _Run(NamedTuple):
    labels: pl.Series
    """In ascending order."""
    rows: pl.DataFrame
    """`mark`, and the `start` of the text."""


class Seen:
    """A set of strings, each with a number that its first occurrence gave it.

    Memory holds about 22 bytes a string: hash, number and where the text lies in a temporary file.
    A hash only says where to look; two strings are equal when their text is.
    """

    def __init__(self) -> None:
        self.count = 0
        self._texts = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._size = 0
        self._runs: list[_Run] = []
        # A Bloom filter. Most new keys meet a clear bit, and need no search.
        self._filter = pl.Series(dtype=pl.Boolean)
        self._probes = 0

    def add(self, keys: pl.Series, marks: pl.Series | None = None) -> pl.Series:
        """Null for each key that is new; for a repeat, the mark of its first occurrence."""
        marks = constant(0, len(keys), pl.UInt32) if marks is None else marks.cast(pl.UInt32)
        return pl.concat(self._add(keys[part], marks[part]) for part in _parts(keys))

    def marks(self, keys: pl.Series) -> pl.Series:
        """The mark of each key, or null. Nothing is added."""
        return pl.concat(self._earlier(_labels(keys[part]), keys[part]) for part in _parts(keys))

    def close(self) -> None:
        self._texts.close()

    def _add(self, keys: pl.Series, marks: pl.Series) -> pl.Series:
        labels = _labels(keys)
        answer = self._earlier(labels, keys)
        if equals_previous(labels // _ROWS).any():
            rows = pl.DataFrame({"key": keys, "mark": marks})
            within = rows.select(pl.col("mark").first().over("key")).to_series()
            answer = answer.fill_null(within.set(keys.is_first_distinct(), None))
        if answer.count():
            keys, marks = keys.filter(answer.is_null()), marks.filter(answer.is_null())
            labels = _labels(keys)
        if len(keys):
            self._store(keys, marks, labels)
        return answer

    def _earlier(self, labels: pl.Series, keys: pl.Series) -> pl.Series:
        answer = constant(None, len(keys), pl.UInt32)
        for probe in range(self._probes):
            labels = labels.filter(self._filter[self._bits(labels, probe)])
        own_rows = (labels % _ROWS).alias("row")
        hashes, candidates = labels - own_rows, []
        for run in self._runs if len(labels) else ():
            rows, wanted = own_rows, hashes
            position = first_not_below(run.labels, wanted)
            # More than one turn only where different strings share a hash.
            while (hit := (stored := run.labels[position % len(run.rows)] ^ wanted) < _ROWS).any():
                hit &= position < len(run.rows)
                position, rows, wanted = position.filter(hit), rows.filter(hit), wanted.filter(hit)
                candidates.append(rows_at(run.rows, stored.filter(hit)).hstack([rows]))
                position += 1
        if candidates:
            self._texts.flush()
            matches = pl.concat(candidates).with_columns(window=pl.col("start") // _WINDOW_BYTES)
            for part in matches.partition_by("window"):
                confirmed = self._confirmed(part, keys)
                answer.scatter(confirmed["row"], confirmed["mark"])
        return answer

    def _confirmed(self, matches: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
        wanted = (keys.gather(matches["row"]) + "\0").cast(pl.Binary)
        base = matches["window"][0] * _WINDOW_BYTES
        starts = matches["start"] - base
        ends = starts + wanted.bin.size()
        # A window at a time, because pages of a mapping count as memory while it is open.
        length = min(ends.max(), self._size - base)
        with mmap.mmap(self._texts.fileno(), length, access=mmap.ACCESS_READ, offset=base) as view:
            stored = [view[a:b] for a, b in zip(starts.to_list(), ends.to_list(), strict=True)]
        return matches.filter(pl.Series(stored, dtype=pl.Binary) == wanted)

    def _store(self, keys: pl.Series, marks: pl.Series, labels: pl.Series) -> None:
        sizes = keys.str.len_bytes().cast(pl.UInt64) + 1
        starts = sizes.cum_sum() - sizes + self._size
        self._size += self._texts.write(joined(keys, "\0")) + self._texts.write(b"\0")
        self.count += len(keys)
        self._runs.append(_Run(labels, pl.DataFrame({"mark": marks, "start": starts})))
        self._merge_newest()
        self._mark(labels)

    def _merge_newest(self) -> None:
        total, first = 0, None
        for place, run in reversed(list(enumerate(self._runs))):
            total += len(run.rows)
            if len(run.rows) * _FAN_IN <= total <= _ROWS:
                first = place
        if first is not None:
            runs = self._runs[first:]
            shifts = accumulate((len(run.rows) for run in runs), initial=0)
            labels = pl.concat(run.labels + shift for run, shift in zip(runs, shifts, strict=False))
            rows = pl.concat((run.rows for run in runs), rechunk=True)
            self._runs[first:] = [_Run(labels.sort(multithreaded=False), rows)]

    def _mark(self, labels: pl.Series) -> None:
        bits, self._probes = max(size for keys, size in _FILTERS.items() if keys <= self.count)
        unmarked = [labels]
        if bits != len(self._filter):
            self._filter = constant(False, bits, pl.Boolean)
            unmarked = [run.labels for run in self._runs]
        for some, probe in product(unmarked, range(self._probes)):
            self._filter.scatter(self._bits(some, probe), True)

    def _bits(self, labels: pl.Series, probe: int) -> pl.Series:
        bits: pl.Series = labels // (2**64 // len(self._filter))
        if probe:
            bits ^= labels // _ROWS * probe % min(_LINE_BITS, len(self._filter))
        return bits.cast(pl.UInt32)


def _parts(keys: pl.Series) -> list[slice]:
    return [slice(start, start + _ROWS) for start in range(0, max(len(keys), 1), _ROWS)]


def _labels(keys: pl.Series) -> pl.Series:
    rows = pl.int_range(len(keys), dtype=pl.UInt64, eager=True)
    labels: pl.Series = _hashed(keys).rechunk() // _ROWS * _ROWS + rows
    return labels.sort(multithreaded=False)


def _hashed(keys: pl.Series) -> pl.Series:
    return keys.hash()
