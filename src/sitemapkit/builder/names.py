"""The names of the files. Each follows from its own rows alone, so none ever moves."""

import hashlib
import re
import unicodedata
from pathlib import PurePath

INDEX = "sitemap.xml"
UNSPLIT, NO_VALUE = "pages", "none"

_PLAIN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_LONGEST_WORD, _LONGEST_GROUP = 40, 160
_CHILD = re.compile(r"sitemap-[a-z0-9_-]+(?:\.[0-9-]+)?\.xml(?:\.gz)?")
_INDEX = re.compile(r"sitemap(?:\.[0-9]+)?\.xml")


def word(value: str) -> str:
    """A value that is not safe as it stands gets a digest, so that `Blog` and `blog` differ."""
    if _PLAIN.fullmatch(value) and len(value) <= _LONGEST_WORD and value != NO_VALUE:
        return value
    letters = unicodedata.normalize("NFKD", value.casefold())
    letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    readable = "-".join(re.findall("[a-z0-9]+", letters))[:_LONGEST_WORD].strip("-")
    return f"{readable or 'x'}--{_digest(value)}"


def child(group: str, part: str, gzip: bool) -> str:
    if len(group) > _LONGEST_GROUP:
        group = f"{group[:_LONGEST_GROUP]}--{_digest(group)}"
    return f"sitemap-{group}{'.' * bool(part)}{part}.xml{'.gz' * gzip}"


def index(number: int, first: str = INDEX) -> str:
    """Counted from 1."""
    path = PurePath(first)
    return first if number == 1 else f"{path.stem}.{number}{path.suffix}"


def is_child(name: str) -> bool:
    return _CHILD.fullmatch(name) is not None


def is_index(name: str) -> bool:
    return _INDEX.fullmatch(name) is not None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
