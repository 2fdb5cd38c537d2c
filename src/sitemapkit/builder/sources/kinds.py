"""Which kind of source each one is. A file's content decides, not its name."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import polars as pl

from sitemapkit.builder.settings import Settings
from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.database import is_database_url, read_database
from sitemapkit.builder.sources.delimited import read_delimited
from sitemapkit.builder.sources.json_text import read_json
from sitemapkit.builder.sources.pandas_frame import as_polars
from sitemapkit.builder.sources.records import read_records
from sitemapkit.builder.sources.table import Remarks, Table
from sitemapkit.builder.sources.workbook import read_workbook
from sitemapkit.decoding import text_blocks
from sitemapkit.errors import UsageError
from sitemapkit.protocol.compression import GZIP_MAGIC
from sitemapkit.read.robots import looks_like_robots
from sitemapkit.walk import targets

Source = str | os.PathLike[str] | bytes | pl.DataFrame | pl.LazyFrame | Iterable[Any]

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<")
# After a comment too, so that it is refused as JSON and not as a list of bad URLs.
_JSON = re.compile(rb'\s*+(?:(?://|#).*+\s*+)*+(?:\{\s*["}]|\[\s*["{\[\]])')


class Sources:
    def __init__(self, settings: Settings, output: Path) -> None:
        self.remarks = Remarks()
        self._settings = settings
        self._output = output
        self._url_header = settings.columns.get("loc", "loc")

    def tables(self, source: Source) -> Iterator[Table]:
        if isinstance(source, str) and is_database_url(source):
            return read_database(source, self._settings.query)
        if isinstance(source, str | os.PathLike):
            return self._named(source)
        if isinstance(source, bytes):
            return self._stream(io.BytesIO(source), "(bytes)")
        if isinstance(source, io.TextIOBase):
            return self._stream(io.BytesIO(source.read().encode()), "(stream)")
        if isinstance(source, io.IOBase):
            return self._stream(io.BytesIO(source.read()), "(stream)")
        if isinstance(source, pl.LazyFrame):
            return self._lazy(source, "the DataFrame")
        if isinstance(source, pl.DataFrame):
            return read_records([source], "the DataFrame", self._url_header)
        if isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike):
            return chain.from_iterable(map(self.tables, source))
        if hasattr(source, "itertuples"):
            return read_records(as_polars(source), "the DataFrame", self._url_header)
        if isinstance(source, dict) or not isinstance(source, Iterable):
            raise UsageError(
                "A source is a path, a URL, a DataFrame or an iterable of rows, "
                f"not {type(source).__name__}"
            )
        return read_records(source, "the rows", self._url_header)

    def _named(self, name: str | os.PathLike[str]) -> Iterator[Table]:
        target = targets.classify(name)
        if target is None:
            yield from self._stream(sys.stdin.buffer, "(standard input)")
        elif not isinstance(target, Path):
            yield from self._tree(name)
        elif target.is_dir():
            from sitemapkit.builder.sources.html_folder import files_under, read_html_folder

            if files := list(files_under(target, (".html", ".htm"))):
                yield from read_html_folder(
                    target, files, self._output, self._settings, self.remarks
                )
            else:
                yield from self._tree(target)
        else:
            try:
                stream = target.open("rb")
            except OSError as error:
                raise UsageError(f"Cannot read {target}: {error.strerror}") from error
            with stream:
                yield from self._stream(stream, str(target), target if target.is_file() else None)

    def _stream(self, raw: BinaryIO, name: str, path: Path | None = None) -> Iterator[Table]:
        stream: Any = raw if hasattr(raw, "peek") else io.BufferedReader(cast(Any, raw))
        try:
            is_zipped = False
            # Some servers compress a .gz file again.
            for _ in range(2):
                if stream.peek(2).startswith(GZIP_MAGIC):
                    # Without a mode it asks the stream, and a GzipFile answers with a number.
                    stream, is_zipped = gzip.GzipFile(fileobj=stream, mode="rb"), True
            head = stream.peek(4096)
            if head.startswith(GZIP_MAGIC):
                raise UsageError(f"{name}: it is gzipped more than twice. Unpack it first")
            if head.startswith(b"PAR1"):
                whole = path if path and not is_zipped else io.BytesIO(stream.read())
                yield from self._lazy(pl.scan_parquet(whole, glob=False), name)
            elif head.startswith(_WORKBOOK):
                yield from read_workbook(stream.read(), name, self._settings.columns, self.remarks)
            elif _MARKUP.match(head) or (name.endswith("robots.txt") and looks_like_robots(head)):
                yield from self._tree(path or targets.Content(stream.read(), name))
            else:
                tables = self._text(stream, name)
                # A pipe may never answer, and the thread that waits for it could not be stopped.
                yield from _read_ahead(tables) if path else tables
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UsageError(f"{name}: the compressed data is damaged ({error})") from error

    def _text(self, stream: BinaryIO, name: str) -> Iterator[Table]:
        blocks = text_blocks(stream, name, self._settings.encoding, self.remarks.warnings)
        first = next(blocks, b"")
        blocks = chain([first], blocks)
        if _JSON.match(first):
            return read_json(blocks, name, self._url_header)
        is_table = name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
        return read_delimited(blocks, name, self._settings.columns, is_table)

    def _lazy(self, rows: pl.LazyFrame, name: str) -> Iterator[Table]:
        try:
            frames = rows.collect_batches(chunk_size=table.BATCH_ROWS)
            yield from read_records(frames, name, self._url_header)
        except pl.exceptions.PolarsError as error:
            raise UsageError(f"{name}: cannot be read ({error})") from error

    def _tree(self, target: targets.Target) -> Iterator[Table]:
        from sitemapkit.builder.sources.tree import read_tree

        return read_tree(target, self._settings.reading, self.remarks)


def _read_ahead(tables: Iterator[Table]) -> Iterator[Table]:
    """The next table is parsed while the caller judges this one."""
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, tables, None)
        while (ready := coming.result()) is not None:
            coming = worker.submit(next, tables, None)
            yield ready
