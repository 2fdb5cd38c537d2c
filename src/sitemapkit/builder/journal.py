"""What a build that was stopped halfway leaves for the next one. See docs/build-files.md."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from sitemapkit.builder import names
from sitemapkit.errors import UsageError

NAME = ".sitemapkit-journal.json"
_VERSION = 1


@dataclass
class Journal:
    dates: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each child that may be newer than the index says: its date, by its content's digest."""
    owned: set[str] = field(default_factory=set)
    """Every file that an index listed or was about to, and that may still need removing."""

    def to_bytes(self) -> bytes:
        stored = {"version": _VERSION, "dates": self.dates, "owned": sorted(self.owned)}
        return json.dumps(stored, indent=1).encode()


def read(folder: Path) -> Journal:
    path = folder / NAME
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > _VERSION:
            raise UsageError(f"{path} is from a later sitemapkit. Finish its build with that one")
        owned = {name for name in stored["owned"] if names.is_child(name) or names.is_index(name)}
        return Journal({name: dict(dates) for name, dates in stored["dates"].items()}, owned)
    except FileNotFoundError:
        return Journal()
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{path} is damaged. Remove it and {names.INDEX}, and every child is dated afresh"
        ) from error
