"""Exact duplicate detection over a stream, with the text on disk."""

import mmap
import tempfile

import polars as pl

from sitemapkit.tables.rows import constant, equals_previous, rows_at, rows_where

# Runs of equal size merge, up to a size at which a merge is still a small part of memory.
_LARGEST_RUN = 2_000_000
# From so many keys on, the filter has so many bits.
_FILTER_BITS = {0: 0, 1_200_000: 2**28, 30_000_000: 2**31}
_WINDOW_BYTES = 16 * 1024 * 1024


class Seen:
    """A set of strings, each with a number that its first occurrence gave it.

    Memory holds about 22 bytes a string: hash, number and where the text lies in a temporary file.
    A hash only says where to look; two strings are equal when their text is.
    """

    def __init__(self) -> None:
        self.count = 0
        self._texts = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._size = 0
        self._runs: list[pl.DataFrame] = []
        # A bit for each range of hashes. Most new keys meet a clear one, and need no search.
        self._filter = pl.Series(dtype=pl.Boolean)

    def add(self, keys: pl.Series, marks: pl.Series | None = None) -> pl.Series:
        """Null for each key that is new; for a repeat, the mark of its first occurrence."""
        by_hash = _by_hash(keys)
        answer = self._earlier(by_hash, keys)
        marks = constant(0, len(keys), pl.UInt32) if marks is None else marks.cast(pl.UInt32)
        if equals_previous(by_hash["hash"]).any():
            rows = pl.DataFrame({"key": keys, "mark": marks})
            within = rows.select(pl.col("mark").first().over("key")).to_series()
            answer = answer.fill_null(within.set(keys.is_first_distinct(), None))
        self._store(keys, marks, by_hash, answer.is_null())
        return answer

    def marks(self, keys: pl.Series) -> pl.Series:
        """The mark of each key, or null. Nothing is added."""
        return self._earlier(_by_hash(keys), keys)

    def close(self) -> None:
        self._texts.close()

    def _earlier(self, by_hash: pl.DataFrame, keys: pl.Series) -> pl.Series:
        answer = constant(None, len(keys), pl.UInt32)
        if len(self._filter):
            by_hash = rows_where(by_hash, self._filter[self._bits(by_hash["hash"])])
        candidates = []
        for run in self._runs if len(by_hash) else ():
            rows, wanted = by_hash["row"], by_hash["hash"]
            position = run["hash"].search_sorted(wanted, side="left")
            # More than one turn only where different strings share a hash.
            while (hit := run["hash"][position % len(run)] == wanted).any():
                hit &= position < len(run)
                position, rows, wanted = position.filter(hit), rows.filter(hit), wanted.filter(hit)
                candidates.append(rows_at(run, position).hstack([rows]))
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

    def _store(
        self, keys: pl.Series, marks: pl.Series, by_hash: pl.DataFrame, is_new: pl.Series
    ) -> None:
        if not is_new.any():
            return
        sizes = (keys.str.len_bytes().cast(pl.UInt64) + 1) * is_new
        starts = sizes.cum_sum() - sizes + self._size
        keys.filter(is_new).to_frame().write_csv(
            self._texts, include_header=False, quote_style="never", line_terminator="\0"
        )
        self._size += int(sizes.sum())
        hashes, rows = rows_where(by_hash, is_new[by_hash["row"]]).get_columns()
        run = pl.DataFrame({"hash": hashes, "mark": marks[rows], "start": starts[rows]})
        self.count += len(run)
        while self._runs and len(self._runs[-1]) <= min(1.5 * len(run), _LARGEST_RUN):
            run = self._runs.pop().merge_sorted(run, key="hash").rechunk()
        self._runs.append(run)
        self._mark(hashes)

    def _mark(self, hashes: pl.Series) -> None:
        bits = max(bits for keys, bits in _FILTER_BITS.items() if keys <= self.count)
        unmarked = [hashes] if bits else []
        if bits != len(self._filter):
            self._filter = constant(False, bits, pl.Boolean)
            unmarked = [run["hash"] for run in self._runs]
        for some in unmarked:
            self._filter.scatter(self._bits(some), True)

    def _bits(self, hashes: pl.Series) -> pl.Series:
        bits: pl.Series = (hashes // (2**64 // len(self._filter))).cast(pl.UInt32)
        return bits


def _by_hash(keys: pl.Series) -> pl.DataFrame:
    hashes = _hashed(keys).rechunk()
    rows = hashes.arg_sort()
    return pl.DataFrame({"hash": hashes[rows], "row": rows})


def _hashed(keys: pl.Series) -> pl.Series:
    return keys.hash()
