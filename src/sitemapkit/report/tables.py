"""Write a stream of tables in one of the table formats, a part at a time."""

import io
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import BinaryIO
from urllib.parse import quote

import polars as pl

from sitemapkit.tables.spill import Spill
from sitemapkit.tables.text import joined, replace_matches, rewrite_where

Frames = Iterable[pl.DataFrame]
Metadata = Callable[[], Mapping[str, str]]

_CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
# Apart from a line break, each of those has one of these bytes in UTF-8.
_CONTROL_BYTES = (*range(0x0A), *range(0x0B, 0x20), 0x7F, 0xC2, 0xE2)
# A signed number or date, such as `-0001-11-30`, calls no function and stays as written.
_FORMULA = r"^\s*(?:[=@]|[+-].*[^0-9.,:TZ +-])"


def write_table(
    frames: Frames, schema: pl.Schema, format: str, stream: BinaryIO, metadata: Metadata = dict
) -> None:
    """`txt` is the first column alone. `metadata` is for Parquet, and is called at the end."""
    if format == "parquet":
        _write_parquet(frames, schema, stream, metadata)
    elif format == "xlsx":
        from sitemapkit.report.xlsx import write_xlsx

        write_xlsx(frames, schema, stream)
    else:
        for chunk in _TEXT_FORMATS[format]((f for f in frames if len(f)), schema):
            stream.write(chunk)
            stream.flush()


def as_json_text(column: pl.Series) -> pl.Series:
    """A list or a struct as JSON, without its null fields."""
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=pl.String).clear(len(column))
    wrapped = column.to_frame("v").select(pl.struct("v").struct.json_encode()).to_series()
    text = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    # Inside a JSON string every quote is escaped, so these match nothing but null fields.
    names = _field_names(column.dtype)
    text = text.str.replace_many([f',"{name}":null' for name in names], [""] * len(names))
    return text.set(column.is_null(), None).alias(column.name)


def _field_names(dtype: object) -> list[str]:
    if isinstance(dtype, pl.List):
        return _field_names(dtype.inner)
    if isinstance(dtype, pl.Struct):
        return sorted({name for f in dtype.fields for name in (f.name, *_field_names(f.dtype))})
    return []


def _without_controls(column: pl.Series, escape: Callable[[str], str] = quote) -> pl.Series:
    """Percent-encoded, so that a URL stays on its line and cannot drive a terminal."""
    suspect = column.str.contains(_CONTROL)
    return rewrite_where(column, suspect, lambda text: replace_matches(text, _CONTROL, escape))


def _as_lines(frame: pl.DataFrame, write: Callable[[pl.DataFrame], bytes]) -> bytes:
    """Controls are rare, and searching the finished bytes for them is the quick way to know."""
    text = write(frame)
    columns = [column for column in frame if column.dtype == pl.String]
    suspect = any(byte in text for byte in _CONTROL_BYTES)
    if suspect or any(column.str.contains("\n", literal=True).any() for column in columns):
        return write(frame.with_columns(map(_without_controls, columns)))
    return text


def _txt(frames: Frames, _: pl.Schema) -> Iterable[bytes]:
    for frame in frames:
        yield _as_lines(frame[:, :1], lambda rows: joined(rows.to_series(), "\n") + b"\n")


def _csv_cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        # JSON has its own escapes for controls, which lose nothing.
        return _without_controls(as_json_text(column), lambda control: f"\\u{ord(control):04x}")
    if column.dtype != pl.String:
        return column
    return rewrite_where(column, column.str.contains(_FORMULA), lambda cells: "'" + cells)


def _csv_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_csv(buffer, include_header=False)
    return buffer.getvalue()


def _csv(frames: Frames, schema: pl.Schema) -> Iterable[bytes]:
    yield (",".join(schema) + "\n").encode()
    for frame in frames:
        yield _as_lines(pl.DataFrame([_csv_cells(column) for column in frame]), _csv_bytes)


def _jsonl(frames: Frames, _: pl.Schema) -> Iterable[bytes]:
    for frame in frames:
        buffer = io.BytesIO()
        frame.write_ndjson(buffer)
        yield buffer.getvalue()


def _json(frames: Frames, schema: pl.Schema) -> Iterable[bytes]:
    opener = b"[\n"
    for lines in _jsonl(frames, schema):
        yield opener + lines[:-1].replace(b"\n", b",\n")
        opener = b",\n"
    yield b"\n]\n" if opener == b",\n" else b"[]\n"


def _write_parquet(frames: Frames, schema: pl.Schema, stream: BinaryIO, metadata: Metadata) -> None:
    with closing(Spill(schema)) as spill:
        for frame in frames:
            spill.add(frame)
        spill.scan().sink_parquet(stream, metadata=dict(metadata()) or None)


_TEXT_FORMATS = {"txt": _txt, "csv": _csv, "jsonl": _jsonl, "json": _json}
