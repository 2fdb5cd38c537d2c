"""A table of any size, in parts that each hold a range of URLs and fit in memory."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from sitemapkit.tables.spill import Spill
from sitemapkit.tables.text import compacted

_SAMPLES_A_PART = 50


def by_range(spill: Spill, part_rows: int) -> Iterator[pl.DataFrame]:
    """In the order of `loc`. All the rows of one URL are in one part, in the order they had."""
    if spill.rows <= part_rows:
        yield spill.scan().collect()
        return
    step = max(part_rows // _SAMPLES_A_PART, 1)
    batches = spill.scan().select("loc").collect_batches(chunk_size=part_rows)
    sample = pl.concat(compacted(batch.gather_every(step)) for batch in batches)["loc"]
    bounds = sample.sort().gather_every(part_rows // step)
    files: dict[int, list[Path]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="sitemapkit-") as folder:
        for batch in spill.scan().collect_batches(chunk_size=part_rows):
            placed = batch.with_columns(part=bounds.search_sorted(batch["loc"]))
            for (part,), rows in placed.partition_by(
                "part", as_dict=True, include_key=False
            ).items():
                files[part].append(Path(folder, f"{part}-{len(files[part])}.arrow"))
                compacted(rows).write_ipc(files[part][-1], compression="lz4")
        for part in sorted(files):
            yield pl.scan_ipc(files[part], glob=False).collect()
