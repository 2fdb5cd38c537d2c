"""The cells of the four extension columns, in whatever shape they come, as typed lists."""

import json
import re
from contextlib import suppress
from functools import cache
from typing import Any

import polars as pl

from sitemapkit.builder.sources.records import as_text
from sitemapkit.protocol.schema import EXTENSIONS

_STRING = r'"(?:[^"\\]|\\.)*"'


def typed(column: pl.Series, name: str) -> pl.DataFrame:
    """`blocks`, of the type in `EXTENSIONS`, and the `fault` of each cell that gave none."""
    dtype = EXTENSIONS[name]
    no_faults = pl.Series(dtype=pl.String).clear(len(column))
    if column.dtype == dtype:
        return pl.DataFrame({"blocks": column, "fault": no_faults})
    if column.dtype.is_nested():
        column = pl.Series([as_text(cell) for cell in column.to_list()], dtype=pl.String)
    column = column.cast(pl.String)
    # Polars would drop an unknown field in silence, so it gets only what `urls` could have written.
    if column.str.contains(f"^{_exact_json(name)}$").all():
        with suppress(pl.exceptions.PolarsError):
            return pl.DataFrame({"blocks": column.str.json_decode(dtype), "fault": no_faults})
    outcomes = [_as_exact_json(cell, name) for cell in column.to_list()]
    texts, faults = (pl.Series(side, dtype=pl.String) for side in zip(*outcomes, strict=True))
    return pl.DataFrame({"blocks": texts.str.json_decode(dtype), "fault": faults})


@cache
def _exact_json(name: str) -> str:
    def pattern(dtype: Any) -> str:
        if isinstance(dtype, pl.List):
            return rf"\[(?:{pattern(dtype.inner)},?)*\]"
        texts = (
            "|".join(f.name for f in dtype.fields if f.dtype == pl.String)
            if dtype != pl.String
            else ""
        )
        if not texts:
            return _STRING
        members = [f'"(?:{texts})":(?:{_STRING}|null)']
        members += [
            f'"{f.name}":(?:{pattern(f.dtype)}|null)' for f in dtype.fields if f.dtype != pl.String
        ]
        return rf"\{{(?:(?:{'|'.join(members)}),?)*\}}"

    return pattern(EXTENSIONS[name])


def _as_exact_json(cell: str | None, name: str) -> tuple[str | None, str | None]:
    if cell is None:
        return None, None
    try:
        value = json.loads(cell, parse_float=str) if cell.startswith(("[", "{")) else _urls_in(cell)
        text = json.dumps(_fitted(_as_list(value, name), EXTENSIONS[name]), ensure_ascii=False)
        return text.encode().decode(), None
    except (json.JSONDecodeError, RecursionError, UnicodeError):
        return None, f"{name}: not valid JSON"
    except ValueError as error:
        return None, f"{name}: {error}"


def _urls_in(cell: str) -> list[str]:
    return re.split(r"\s*[\n|]\s*|[\s,;]+(?=https?://)|[,;]?\s+(?=/)", cell)


def _as_list(value: Any, name: str) -> list[Any]:
    """An image may be its URL alone, and alternates a mapping from language to URL."""
    if name == "alternates" and isinstance(value, dict) and "href" not in value:
        return [{"hreflang": code, "href": href} for code, href in value.items() if href]
    blocks = value if isinstance(value, list) else [value]
    return [{"loc": b} if name == "images" and isinstance(b, str) else b for b in blocks if b]


def _fitted(value: Any, dtype: Any) -> Any:
    if value is None:
        return None
    if isinstance(dtype, pl.List):
        return [
            _fitted(item, dtype.inner) for item in (value if isinstance(value, list) else [value])
        ]
    if not isinstance(dtype, pl.Struct):
        if isinstance(value, dict | list):
            raise ValueError(f"expected text, not {json.dumps(value)[:60]}")
        return as_text(value)
    fields = dtype.to_schema()
    if not isinstance(value, dict):
        raise ValueError(f"expected JSON objects with fields such as {', '.join([*fields][:3])}")
    if unknown := sorted(value.keys() - fields.keys()):
        raise ValueError(f"there is no field {unknown[0]!r}; known: {', '.join(fields)}")
    return {key: _fitted(inner, fields[key]) for key, inner in value.items()}
