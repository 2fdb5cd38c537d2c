"""Exact duplicate detection over a stream, with the text on disk."""

import mmap
import tempfile

import polars as pl

# Runs of equal size merge, up to a size at which a merge is still a small part of memory.
_LARGEST_RUN = 2_000_000
_WINDOW_BYTES = 16 * 1024 * 1024


class Seen:
    """A set of strings, each with a number that its first occurrence gave it.

    Memory holds 20 bytes a string: hash, number and where the text lies in a temporary file.
    A hash only says where to look; two strings are equal when their text is.
    """

    def __init__(self) -> None:
        self.count = 0
        self._texts = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._size = 0
        self._runs: list[pl.DataFrame] = []

    def add(self, keys: pl.Series, marks: pl.Series | None = None) -> pl.Series:
        """Null for each key that is new; for a repeat, the mark of its first occurrence."""
        rows = keys.to_frame("key").select(
            "key",
            row=pl.int_range(pl.len(), dtype=pl.UInt32),
            hash=_hashed(pl.col("key")),
            mark=pl.lit(0, pl.UInt32) if marks is None else marks.cast(pl.UInt32),
        )
        answer = pl.repeat(None, len(rows), dtype=pl.UInt32, eager=True)
        by_hash = rows.select("hash", "row", "mark").sort("hash")
        repeats = self._earlier(by_hash, keys)
        if len(repeats):
            answer.scatter(repeats["row"], repeats["mark"])
        if (by_hash["hash"] == by_hash["hash"].shift()).any():
            within = rows.select(first=pl.col("mark").first().over("key"))["first"]
            answer = answer.fill_null(within.set(keys.is_first_distinct(), None))
        self._store(keys, by_hash, answer.is_null())
        return answer

    def marks(self, keys: pl.Series) -> pl.Series:
        """The mark of each key, or null. Nothing is added."""
        by_hash = keys.to_frame("key").select(hash=_hashed(pl.col("key"))).with_row_index("row")
        found = self._earlier(by_hash.with_columns(mark=0).sort("hash"), keys)
        answer = pl.repeat(None, len(keys), dtype=pl.UInt32, eager=True)
        return answer.scatter(found["row"], found["mark"]) if len(found) else answer

    def close(self) -> None:
        self._texts.close()

    def _earlier(self, by_hash: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
        """The row and first mark of each key that an earlier call stored."""
        hashes = by_hash["hash"]
        candidates = []
        for run in self._runs:
            position = run["hash"].search_sorted(hashes, side="left")
            rows, wanted = by_hash["row"], hashes
            # More than one turn only where different strings share a hash.
            while (hit := run["hash"].gather(position, null_on_oob=True) == wanted).any():
                position, rows, wanted = position.filter(hit), rows.filter(hit), wanted.filter(hit)
                candidates.append(run[position].with_columns(row=rows))
                position += 1
        if not candidates:
            return by_hash.clear()
        matches = pl.concat(candidates).with_columns(window=pl.col("start") // _WINDOW_BYTES)
        self._texts.flush()
        return pl.concat(self._confirmed(part, keys) for part in matches.partition_by("window"))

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

    def _store(self, keys: pl.Series, by_hash: pl.DataFrame, is_new: pl.Series) -> None:
        if not is_new.any():
            return
        sizes = (keys.str.len_bytes().cast(pl.UInt64) + 1) * is_new
        starts = sizes.cum_sum() - sizes + self._size
        keys.filter(is_new).to_frame().write_csv(
            self._texts, include_header=False, quote_style="never", line_terminator="\0"
        )
        self._size += int(sizes.sum())
        run = by_hash.filter(is_new.gather(by_hash["row"]))
        run = run.select("hash", "mark", start=starts.gather(run["row"]))
        self.count += len(run)
        while self._runs and len(self._runs[-1]) <= min(2 * len(run), _LARGEST_RUN):
            run = self._runs.pop().merge_sorted(run, key="hash").rechunk()
        self._runs.append(run)


def _hashed(key: pl.Expr) -> pl.Expr:
    return key.hash()
