"""`indexnow`: tell the search engines which pages changed."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from sitemapkit.api.diff import Diff, Targets, diff
from sitemapkit.engines.client import Client, ServiceError, endpoint_address
from sitemapkit.engines.coverage import Coverage
from sitemapkit.engines.indexnow import BATCH_URLS, ENDPOINT, Key, announce
from sitemapkit.options import Options
from sitemapkit.protocol.addresses import Address
from sitemapkit.walk.sitemap import ProgressCallback
from sitemapkit.wording import counted

_DIFF_ONLY = ("max_removed", "include", "exclude")


@dataclass(eq=False, repr=False)
class Announcement:
    """What `indexnow` sent, or with `dry_run` would send."""

    diff: Diff
    endpoint: str
    dry_run: bool
    _covered: Coverage
    hosts: dict[str, int] = field(default_factory=dict)
    """How many URLs there are to announce on each."""
    invalid: int = 0
    """How many of the changes that were left out have no full and valid URL."""
    sent: int = 0
    pending: bool = False
    """Whether the engine has still to check the key."""

    def __repr__(self) -> str:
        return f"<Announcement {self.summary}>"

    def __iter__(self) -> Iterator[str]:
        for frame in self._covered:
            yield from frame["loc"].to_list()

    @property
    def count(self) -> int:
        return sum(self.hosts.values())

    @property
    def left_out(self) -> int:
        """Changes with an invalid URL, or that the key does not cover, as on another host."""
        return sum(self.diff.counts.values()) - self.diff.counts["unknown"] - self.count

    @property
    def ok(self) -> bool:
        """The command exits with 0."""
        return self.diff.ok and not self.left_out and (self.dry_run or self.sent == self.count)

    @property
    def summary(self) -> str:
        if self.diff.too_many_removed:
            return "Nothing was announced, because --max-removed was passed"
        batches = sum(-(-count // BATCH_URLS) for count in self.hosts.values())
        text = "Nothing to announce"
        if self.count and self.dry_run:
            requests = counted(batches, "request")
            text = f"Would announce {counted(self.count, 'URL')} to {self.endpoint} in {requests}"
        elif self.count:
            text = f"Announced {counted(self.sent, 'URL')} to {self.endpoint}"
            text += ", which has still to check the key" * self.pending
        if unknown := self.diff.counts["unknown"]:
            text += f"; {unknown:,} unknown left out"
        if self.invalid:
            text += f"; {counted(self.invalid, 'invalid URL')} left out (see sitemapkit check)"
        if uncovered := self.left_out - self.invalid:
            text += f"; {uncovered:,} left out that the key does not cover ({self._covered.bound})"
        return text

    def batches(self) -> Iterator[tuple[str, list[str]]]:
        """Each request's host and URLs."""
        waiting: dict[str, list[str]] = {host: [] for host in self.hosts}
        for frame in self._covered:
            for (host,), rows in frame.partition_by("host", as_dict=True).items():
                urls = waiting[host]
                urls += rows["loc"].to_list()
                while len(urls) >= BATCH_URLS:
                    yield host, urls[:BATCH_URLS]
                    del urls[:BATCH_URLS]
        yield from ((host, urls) for host, urls in waiting.items() if urls)


def indexnow(
    old: Targets,
    new: Targets,
    *,
    key: str,
    key_location: str | None = None,
    endpoint: str | None = None,
    dry_run: bool = False,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Announcement:
    """Announce the added, changed and removed pages of `diff(old, new)`, never unknown ones.

    Raises `ServiceError` if the site does not serve the key file or the engine refuses.
    """
    secret, engine = Key.of(key, key_location), endpoint_address(endpoint or ENDPOINT)
    settings = Options.of({n: value for n, value in options.items() if n not in _DIFF_ONLY})
    changes = diff(old, new, progress=progress, cancel=cancel, **options)
    try:
        covered = Coverage(changes, secret.location, settings)
        result = Announcement(changes, engine.origin + engine.path, dry_run, covered)
        counts, homes = Counter[str](), dict[str, str]()
        for frame in covered:
            for host, origin, count in frame.group_by("host", "origin").len().iter_rows():
                counts[host] += count
                # Of http and https, which the protocol lets mix, the second is asked.
                homes[host] = max(origin, homes.get(host, ""))
        result.hosts = dict(sorted(counts.items()))
        result.invalid = covered.invalid() if result.left_out else 0
        if not (dry_run or changes.too_many_removed or (cancel and cancel.is_set())):
            for origin in homes.values():
                secret.confirm(origin, settings)
            _send(result, engine, secret, settings, cancel or threading.Event())
        return result
    except BaseException:
        changes.close()
        raise


def _send(
    result: Announcement, engine: Address, key: Key, options: Options, cancel: threading.Event
) -> None:
    with closing(Client(options)) as client:
        for host, urls in result.batches():
            if cancel.is_set():
                return
            try:
                result.pending |= announce(client, engine, key, host, urls)
            except ServiceError as error:
                done = f"{result.sent:,} of {counted(result.count, 'URL')} had been announced"
                raise ServiceError(f"{key.masked(str(error))}\n{done}", error.status) from None
            result.sent += len(urls)
