"""The options of every command that reads sitemaps."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from sitemapkit.errors import UsageError
from sitemapkit.version import __version__

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_UNITS = {"": 1, "k": 1024, "m": 1024**2, "g": 1024**3}
_SIZES = ("max_size", "cache_size")
_POSITIVE = ("concurrency", "rate", "timeout", "max_time", *_SIZES, "max_files", "max_depth")
_NOT_NEGATIVE = ("retries", "max_redirects")


@dataclass(frozen=True)
class Options:
    """The keyword arguments that `check`, `urls`, `tree` and the other readers share."""

    base_url: str | None = None
    """The public address of a local folder, or of a local file's folder."""
    follow: bool = True
    """Whether to read the children of an index."""
    children: Sequence[str] = ()
    """Patterns; when there are any, only children whose URL matches one are read."""
    allow_hosts: Sequence[str] = ()
    """Other hosts that the user controls, each `host` or `host:port`."""
    url_map: Mapping[str, str] = field(default_factory=dict)
    """URLs that start with a key are requested from its value instead."""
    concurrency: int = 8
    rate: float | None = None
    """Requests a second to one host."""
    timeout: float = 30
    """Seconds of silence."""
    max_time: float = 300
    """Seconds for one file, retries included."""
    retries: int = 2
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    auth: str | None = field(default=None, repr=False)
    """`user:password`, for basic authentication."""
    user_agent: str = f"sitemapkit/{__version__}"
    max_size: int = 256 * 1024 * 1024
    """Bytes in one file, after decompression. Text such as `500MB` is taken too."""
    max_depth: int = 5
    max_redirects: int = 10
    max_files: int = 200_000
    allow_private: bool = True
    """Whether the target itself may be a private address."""
    cache: str | os.PathLike[str] | None = None
    """A folder that keeps responses, for conditional requests."""
    cache_size: int = 1024**3
    """Bytes that the cache may hold. Text such as `5GB` is taken too."""
    trust_lastmod: bool = False
    """With a cache: make no request for a child whose index lastmod has not moved."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        names = {option.name for option in fields(cls)}
        if unknown := sorted(values.keys() - names):
            raise UsageError(f"Unknown option {unknown[0]!r}; known: {', '.join(sorted(names))}")
        return cls(**{name: value for name, value in values.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("children", "allow_hosts"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        for name in _SIZES:
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, _bytes_in(value, name))
        for name in (*_POSITIVE, *_NOT_NEGATIVE):
            value = getattr(self, name)
            if name == "rate" and value is None:
                continue
            flag = "--" + name.replace("_", "-")
            if not isinstance(value, int | float) or not 0 <= value < 1e15:
                raise UsageError(f"{flag} takes a number that is not negative, not {value!r}")
            if value == 0 and name in _POSITIVE:
                raise UsageError(f"{flag} must be more than 0")
        for name, value in {**self.headers, "User-Agent": self.user_agent}.items():
            # Neither is quoted in the message: a mistyped header may be all secret.
            if not _HEADER_NAME.fullmatch(name) or re.search(r"[\r\n\0]", value):
                raise UsageError("A header must be 'Name: value', on one line")
        if self.trust_lastmod and self.cache is None:
            raise UsageError("--trust-lastmod needs --cache DIR")
        if self.auth is not None and ":" not in self.auth:
            raise UsageError("--auth takes USER:PASSWORD")


def _bytes_in(text: str, name: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]?)(?:i?b)?", text.strip().lower())
    if not match:
        flag = "--" + name.replace("_", "-")
        raise UsageError(f"{flag} takes bytes, or a size such as 500MB, not {text!r}")
    return int(float(match[1]) * _UNITS[match[2]])
