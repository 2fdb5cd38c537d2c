"""Which of a table's columns holds what, by the names that people give them."""

import re
from collections.abc import Mapping, Sequence

from sitemapkit.errors import UsageError

# Of two columns that could hold a field, the one named earlier here does.
_NAMES = {
    "loc": "loc url address pageurl urls fullurl permalink link links uri href webaddress "
    "pageaddress adresse path location page pages",
    "lastmod": "lastmod lastmodified lastmodifieddate lastmoddate lastmodification datemodified "
    "modified modifiedat modifiedon modifieddate lastupdated lastupdate updated updatedat "
    "updatedon dateupdated lastchange lastchanged date",
    "changefreq": "changefreq changefrequency frequency",
    "priority": "priority",
    "images": "images image imageurl imageurls imageloc",
    "videos": "videos",
    "news": "news",
    "alternates": "alternates",
}
FIELDS = tuple(_NAMES)
# Given by `urls` beside the fields, and of no use to a build.
EXPORTED_ONLY = "sitemap"


def plain(header: str) -> str:
    """Without case, spaces, punctuation or a closing remark in brackets."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=\S)\s*\(.*\)\s*$", "", header)).casefold()


def names_urls(header: str, chosen: Mapping[str, str]) -> bool:
    return plain(header) in _candidates("loc", chosen) and not re.match(r"\s*/|.*/\s*$", header)


def find(headers: Sequence[str], candidates: Sequence[str], source: str) -> str | None:
    """The header that matches the first of these plain names to match any."""
    for candidate in candidates:
        found = [header for header in headers if plain(header) == candidate]
        if len(found) > 1:
            raise UsageError(f"{source}: two columns are named {found[0]!r}. Rename or remove one")
        if found:
            return found[0]
    return None


def fields_in(headers: Sequence[str], chosen: Mapping[str, str], source: str) -> dict[str, str]:
    """The header of each field that the table has. `chosen` comes from `--column`."""
    fields = {}
    taken = set(map(plain, chosen.values()))
    for field in FIELDS:
        free = [h for h in headers if field in chosen or plain(h) not in taken]
        if header := find(free, _candidates(field, chosen), source):
            fields[field] = header
    return fields


def missing(source: str, wanted: str, headers: Sequence[str]) -> UsageError:
    shown = ", ".join(header.strip() for header in headers[:20] if header.strip())
    return UsageError(f"{source}: there is no column {wanted}. Its columns: {shown[:400]}")


def no_urls(source: str, headers: Sequence[str]) -> UsageError:
    return missing(source, "of URLs (call it URL, or name it with --column loc=HEADER)", headers)


def _candidates(field: str, chosen: Mapping[str, str]) -> list[str]:
    return [plain(chosen[field]), field] if field in chosen else _NAMES[field].split()
