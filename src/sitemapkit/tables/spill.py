"""A table that is appended to in parts, and moves to temporary files once it is large."""

import tempfile
from pathlib import Path

import polars as pl

from sitemapkit.tables.text import compacted

_HELD_BYTES = 32 * 1024 * 1024


class Spill:
    """Rows keep the order in which they were added. `scan` is valid until `close`."""

    def __init__(self, schema: pl.Schema) -> None:
        self.rows = 0
        self._schema = schema
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0.0
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._parts: list[Path] = []

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        self.rows += len(frame)
        self._held.append(compacted(frame.select(self._schema.names())))
        self._held_bytes += self._held[-1].estimated_size()
        if self._held_bytes >= _HELD_BYTES:
            self._write_part()

    def scan(self) -> pl.LazyFrame:
        if not self._parts:
            return pl.concat([self._schema.to_frame(), *self._held]).lazy()
        if self._held:
            self._write_part()
        return pl.scan_ipc(self._parts, glob=False)

    def close(self) -> None:
        self._held = []
        if self._folder:
            self._folder.cleanup()

    def _write_part(self) -> None:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sitemapkit-")
        path = Path(self._folder.name, f"{len(self._parts)}.arrow")
        pl.concat(self._held).write_ipc(path, compression="lz4")
        self._parts.append(path)
        self._held, self._held_bytes = [], 0
