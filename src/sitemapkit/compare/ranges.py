"""A table of any size, in parts that each hold a range of URLs and fit in memory."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from sitemapkit.tables.text import compacted

_SAMPLES_A_PART = 50
# Each batch leaves a file for each range, so a larger table is divided in several rounds.
_MOST_RANGES = 80


def by_range(table: pl.LazyFrame, rows: int, part_rows: int) -> Iterator[pl.DataFrame]:
    """In the order of `loc`. All the rows of one URL are in one part, in the order they had."""
    if rows <= part_rows:
        yield table.collect()
        return
    range_rows = part_rows if rows <= part_rows * _MOST_RANGES else rows // _MOST_RANGES
    bounds = _bounds(table, range_rows, part_rows)
    files: dict[int, list[Path]] = defaultdict(list)
    sizes = Counter[int]()
    with tempfile.TemporaryDirectory(prefix="sitemapkit-") as folder:
        for batch in table.collect_batches(chunk_size=part_rows):
            placed = batch.with_columns(range=bounds.search_sorted(batch["loc"]))
            ranges = placed.partition_by("range", as_dict=True, include_key=False)
            for (number,), own in ranges.items():
                files[number].append(Path(folder, f"{number}-{len(files[number])}.arrow"))
                compacted(own).write_ipc(files[number][-1], compression="lz4")
                sizes[number] += len(own)
        for number in sorted(files):
            part = pl.scan_ipc(files[number], glob=False)
            # The rows of a single URL cannot be divided.
            if range_rows > part_rows and sizes[number] < rows:
                yield from by_range(part, sizes[number], part_rows)
            else:
                yield part.collect()


def _bounds(table: pl.LazyFrame, range_rows: int, batch_rows: int) -> pl.Series:
    step = max(min(range_rows, batch_rows) // _SAMPLES_A_PART, 1)
    batches = table.select("loc").collect_batches(chunk_size=batch_rows)
    sample = pl.concat(compacted(batch.gather_every(step)) for batch in batches)["loc"]
    return sample.sort().gather_every(range_rows // step)
