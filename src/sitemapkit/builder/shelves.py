"""Rows put away under numbers, to be taken back a few numbers at a time."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from sitemapkit.errors import UsageError

_HELD_BYTES = 32 * 1024 * 1024
# A string's own 16 bytes, which `estimated_size` leaves out.
_CELL_BYTES = 16
_SHELF = "shelf"


class Shelves:
    """Past a bound, the rows move to one temporary file that nothing outlives, not even a kill."""

    def __init__(self) -> None:
        self.bytes = 0
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0
        self._sorted: dict[int, pl.DataFrame] = {}
        self._file: io.BufferedRandom | None = None
        self._stored: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, rows: pl.DataFrame, shelves: pl.Series) -> None:
        size = int(rows.estimated_size()) + rows.height * rows.width * _CELL_BYTES
        self._held.append(rows.with_columns(shelves.alias(_SHELF)))
        self._held_bytes += size
        self.bytes += size
        if self._held_bytes >= _HELD_BYTES:
            try:
                self._store()
            except OSError as error:
                raise UsageError(
                    f"Cannot write to {tempfile.gettempdir()}: {error.strerror}. "
                    "TMPDIR names another folder for temporary files"
                ) from error

    def take(self, shelves: Iterable[int]) -> Iterator[pl.DataFrame]:
        """Once this is called, nothing more may be added."""
        if self._held:
            self._sorted = self._by_shelf()
        for shelf in shelves:
            if shelf in self._sorted:
                yield self._sorted[shelf]
            for start, size in self._stored.get(shelf, ()):
                assert self._file is not None
                self._file.seek(start)
                yield pl.DataFrame.deserialize(io.BytesIO(self._file.read(size)))

    def close(self) -> None:
        self._held, self._sorted = [], {}
        if self._file:
            self._file.close()

    def _by_shelf(self) -> dict[int, pl.DataFrame]:
        rows = pl.concat(self._held, rechunk=True)
        self._held, self._held_bytes = [], 0
        parts = rows.partition_by(_SHELF, as_dict=True, include_key=False)
        return {shelf: part for (shelf,), part in parts.items()}

    def _store(self) -> None:
        file = self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - see `close`
        for shelf, part in self._by_shelf().items():
            # Of Polars' formats, the quickest to read back. It never outlives this process.
            content = part.serialize()
            self._stored[shelf].append((file.tell(), len(content)))
            file.write(content)
        file.flush()
