"""What is published already: each child's date, and what it held at that date."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from sitemapkit.builder import names, xml
from sitemapkit.errors import UsageError
from sitemapkit.fetch.source import Request
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.protocol import addresses, limits
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.compression import inflate
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.walk import discovery, loading, targets

GONE = (404, 410)
# No entry of an index is longer.
_ENTRY_BYTES = 16 * 1024
_MARK_BYTES = 128


@dataclass
class Baseline:
    dates: dict[str, str | None] = field(default_factory=dict)
    """By the name of each child that the indexes list."""
    indexes: list[str] = field(default_factory=list)
    base: str | None = None
    """The address under which the children are listed."""
    digests: dict[str, str | None] = field(default_factory=dict)
    """For `--previous`: by name, and None for a child that is gone."""

    def add_index(self, name: str, content: bytes) -> None:
        self.indexes.append(name)
        for url, date in xml.listed(content).items():
            folder, _, child = url.rpartition("/")
            if names.is_child(child):
                self.dates[child], self.base = date, f"{folder}/"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_of(path: Path) -> bytes | None:
    """Uncompressed. None if the file is absent, and empty if it cannot be one of ours."""
    try:
        if not path.is_file() or path.stat().st_size > limits.MAX_BYTES:
            return b"" if os.path.lexists(path) else None
        content, defects = inflate(path.read_bytes(), "", limits.MAX_BYTES)
    except UnreadableError:
        return b""
    # A damaged file is still ours by its start, but equal to no whole one.
    return content[:_MARK_BYTES] if defects else content


def in_folder(folder: Path) -> Baseline:
    baseline = Baseline()
    for name in sorted(path.name for path in folder.glob("sitemap*.xml")):
        content = content_of(folder / name) if names.is_index(name) else None
        if content and xml.author(content) == "build":
            baseline.add_index(name, content)
    return baseline


def previous(target: targets.Target, base: Address, options: Options) -> Baseline:
    """An index that is not there means a first build. Any other failure stops the build."""
    place = targets.classify(target)
    if isinstance(place, Path):
        place = place.parent if place.name == "robots.txt" else place
        folder, first = (place, names.INDEX) if place.is_dir() else (place.parent, place.name)
        return _read(lambda name: _local(folder / name, name == first), first, 1)
    if not isinstance(place, targets.Remote):
        raise UsageError("--previous takes the URL of an index, a site, a folder or a file")
    site, address = discovery.remote_site(
        place, options, Throttle(options.concurrency, options.rate)
    )
    if address.target in ("/", "/robots.txt"):
        address = Address(address.origin, base.path + names.INDEX)
    elif address.target.endswith("/"):
        address = Address(address.origin, address.path + names.INDEX)
    first = address.path.rpartition("/")[2]

    def fetch(name: str) -> bytes | None:
        wanted = address if name == first else addresses.parse(name, address) or address
        fetched = site.follow(
            Request(wanted),
            lambda hop: site.includes(hop.origin) or are_twins(hop.origin, wanted.origin),
        )
        if fetched.response and fetched.response.status in GONE:
            return None
        try:
            if fetched.refused or fetched.over_limit:
                raise UnreadableError(
                    "redirect", f"redirects to {fetched.redirects[-1].destination}"
                )
            document = loading.document_of(fetched, options.max_size)
        except UnreadableError as error:
            raise _failure(wanted, error) from error
        if document.cut:
            raise _failure(wanted, document.cut)
        return _whole(document.data, wanted)

    with closing(site.source):
        return _read(fetch, first, options.concurrency)


def are_twins(origin: str, other: str) -> bool:
    return addresses.is_twin(origin, other) or addresses.is_twin(other, origin)


def _local(path: Path, is_index: bool) -> bytes | None:
    content = content_of(path)
    if is_index and content is not None and b"sitemap" not in content[:4096]:
        raise _failure(path, "not a sitemap")
    return content and _whole(content, path)


def _whole(content: bytes, place: object) -> bytes:
    if xml.author(content) and not content.rstrip().endswith((b"</urlset>", b"</sitemapindex>")):
        raise _failure(place, "the file is cut short")
    return content


def _failure(place: object, cause: object) -> UsageError:
    return UsageError(f"--previous: {place}: {cause}. Nothing was written")


def _read(fetch: Callable[[str], bytes | None], first: str, workers: int) -> Baseline:
    baseline = Baseline()
    for number in count(1):
        name, before = names.index(number, first), len(baseline.dates)
        if (content := fetch(name)) is None:
            break
        baseline.add_index(names.index(number), content)
        baseline.digests[names.index(number)] = digest(content)
        has_room = len(content) + _ENTRY_BYTES < limits.MAX_BYTES
        if has_room and len(baseline.dates) - before < limits.MAX_ENTRIES:
            break

    def digest_of(name: str) -> str | None:
        child = fetch(name)
        return digest(child) if child else None

    pool = ThreadPoolExecutor(workers)
    try:
        baseline.digests |= dict(
            zip(baseline.dates, pool.map(digest_of, baseline.dates), strict=True)
        )
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return baseline
