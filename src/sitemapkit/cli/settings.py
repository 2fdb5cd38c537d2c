"""`sitemapkit.toml`, or `[tool.sitemapkit]` in `pyproject.toml`. The command line wins."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sitemapkit.errors import UsageError

_NUMBER = (int, float)
# Each is the name of a flag. Credentials and the cache's folder are left to the command line.
_FOR_READING: dict[str, type | tuple[type, ...]] = {
    "concurrency": int,
    "rate": _NUMBER,
    "timeout": _NUMBER,
    "max-time": _NUMBER,
    "retries": int,
    "headers": dict,
    "user-agent": str,
    "allow-hosts": list,
    "map": dict,
    "max-size": (int, str),
    "max-depth": int,
    "max-redirects": int,
    "max-files": int,
}
_FOR_CHECK: dict[str, type | tuple[type, ...]] = {
    "ignore": list,
    "severity": dict,
    "fail-on": str,
    "pages": (int, str),
    "base-url": str,
}
_KINDS = _FOR_READING | _FOR_CHECK
_IN_WORDS: dict[object, str] = {
    str: "text in quotes",
    list: "a list of texts",
    dict: "a table of texts",
}
_SYNONYMS = {"allow-host": "allow-hosts", "header": "headers", "severities": "severity"}


def with_settings(typed: dict[str, Any], path: str | None, for_check: bool) -> dict[str, Any]:
    """Lists and tables are joined with the typed ones; other settings give way to them."""
    merged = dict(typed)
    for name, value in _settings(path).items():
        if name in _FOR_READING or for_check:
            keyword = "url_map" if name == "map" else name.replace("-", "_")
            if isinstance(value, list):
                merged[keyword] = [*value, *typed.get(keyword, ())]
            elif isinstance(value, dict):
                merged[keyword] = value | typed.get(keyword, {})
            else:
                merged.setdefault(keyword, value)
    return merged


def _settings(given: str | None) -> dict[str, Any]:
    for path in [Path(given)] if given else _nearest_first():
        if (table := _table(path)) is not None:
            return dict(_checked(key, value, path) for key, value in table.items())
    return {}


def _nearest_first() -> Iterator[Path]:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (own := folder / "sitemapkit.toml").is_file():
            yield own
        # Another tool's file is not ours to find fault with.
        if (
            shared := folder / "pyproject.toml"
        ).is_file() and b"tool.sitemapkit" in shared.read_bytes():
            yield shared
        if (folder / ".git").exists():
            return


def _table(path: Path) -> dict[str, Any] | None:
    import tomllib

    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error
    match table:
        case {"tool": {"sitemapkit": dict() as ours}} if (
            len(table) == 1 or path.name == "pyproject.toml"
        ):
            return ours
    return None if path.name == "pyproject.toml" else table


def _checked(key: str, value: Any, path: Path) -> tuple[str, Any]:
    name = key.lower().replace("_", "-")
    name = _SYNONYMS.get(name, name)
    if name not in _KINDS:
        from difflib import get_close_matches

        known = get_close_matches(name, _KINDS, 1) or _KINDS
        raise UsageError(f"{path}: there is no setting {key!r}. Try {', '.join(known)}")
    if _KINDS[name] is list and isinstance(value, str):
        value = [value]
    if _KINDS[name] in (int, _NUMBER) and isinstance(value, str):
        with suppress(ValueError):
            value = int(value) if _KINDS[name] is int else float(value)
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    is_right = isinstance(value, _KINDS[name]) and not isinstance(value, bool)
    if not is_right or not all(isinstance(item, str) for item in inner):
        raise UsageError(f"{path}: {key} must be {_IN_WORDS.get(_KINDS[name], 'a number')}")
    return name, value
