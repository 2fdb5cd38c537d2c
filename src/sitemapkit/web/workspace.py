"""The checks that the app holds, and the threads that work on them."""

import gc
import logging
import secrets
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from starlette.exceptions import HTTPException

from sitemapkit.api.exploration import MOST_RECORDED_BYTES, MOST_URLS, Exploration
from sitemapkit.errors import SitemapkitError, UsageError
from sitemapkit.fetch.guard import Guard
from sitemapkit.fetch.http import HttpSource
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.walk import targets
from sitemapkit.web.relay import Relay

MOST_RUNNING = 3
MOST_KEPT = 10

_LARGE_TREE = 2_000
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Check:
    exploration: Exploration
    via: Literal["upload", "http", "browser"]
    relay: Relay | None = None
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    error: str | None = None
    """Why the last step could not run."""
    idle: threading.Event = field(default_factory=threading.Event)

    @property
    def url_count(self) -> int:
        snapshot = self.exploration.snapshot
        return snapshot.pages.count if snapshot else 0

    def close(self) -> None:
        self.exploration.close()
        if self.relay:
            self.relay.close()


class Workspace:
    """A target is bytes or an http(s) address here, so none can name a file of this machine."""

    def __init__(self, allow_private: bool) -> None:
        self.allow_private = allow_private
        self._checks: dict[str, Check] = {}
        """The one that was used last comes last."""
        self._lock = threading.RLock()

    @property
    def checks(self) -> list[Check]:
        with self._lock:
            return list(reversed(self._checks.values()))

    def find(self, check_id: str, touch: bool = True) -> Check:
        with self._lock:
            if check_id not in self._checks:
                raise HTTPException(404, "This check is no longer kept. Start it again.")
            if touch:
                self._checks[check_id] = self._checks.pop(check_id)
            return self._checks[check_id]

    def open_upload(self, data: bytes, name: str, base_url: str | None) -> Check:
        if base_url:
            targets.base_address(base_url)
        content = targets.Content(data, name)
        return self._open(Check(Exploration(content, Options(base_url=base_url)), "upload"), ())

    def open_url(self, text: str, options: Options, everything: bool) -> Check:
        if "://" not in text and not targets.looks_like_domain(text.strip()):
            raise UsageError("Enter a URL or a domain, such as https://example.com/sitemap.xml")
        target = targets.remote(text)
        auth = options.auth or target.credentials
        options = replace(options, auth=auth, allow_private=self.allow_private)
        # One for all steps: only the target's own host decides whether private ones are allowed.
        guard = Guard(self.allow_private)

        def open_source() -> HttpSource:
            throttle = Throttle(options.concurrency, options.rate)
            return HttpSource(target.address, options, throttle, guard)

        check = Check(Exploration(target.address, options, open_source), "http")
        return self._open(check, None if everything else ())

    def open_in_browser(self, page: str) -> Check:
        address, options = targets.remote(page).address, Options()
        relay = Relay(address.origin, options.max_time, lambda notice: exploration.stop(notice))
        exploration: Exploration = Exploration(address, options, relay.open_source, any_page=True)
        return self._open(Check(exploration, "browser", relay), ())

    def load(self, check: Check, children: Collection[str] | None, afresh: bool = False) -> None:
        with self._lock:
            if not check.idle.is_set():
                raise HTTPException(409, "This check is still running. Wait, or cancel it.")
            self._start(check, children, afresh)

    def remove(self, check: Check) -> None:
        with self._lock:
            self._checks.pop(check.id, None)
        check.close()

    def close(self) -> None:
        for check in self.checks:
            self.remove(check)
            check.idle.wait(3)

    def _open(self, check: Check, children: Collection[str] | None) -> Check:
        with self._lock:
            try:
                self._start(check, children)
            except HTTPException:
                check.close()
                raise
            self._checks[check.id] = check
            self._make_room(check)
        return check

    def _start(self, check: Check, children: Collection[str] | None, afresh: bool = False) -> None:
        if sum(not other.idle.is_set() for other in self._checks.values()) >= MOST_RUNNING:
            message = f"{MOST_RUNNING} checks are running already. Wait for one, or cancel it."
            raise HTTPException(429, message)
        step = check.exploration.step_afresh() if afresh else check.exploration.step(children)
        check.error = None
        check.idle.clear()
        threading.Thread(target=self._run, args=(check, step), daemon=True).start()

    def _run(self, check: Check, step: Callable[[], None]) -> None:
        try:
            step()
        except (SitemapkitError, OSError) as error:
            check.error = str(error)
        except Exception:
            _log.exception("A check failed")
            check.error = "The check failed on a fault in sitemapkit. The terminal has the details."
        finally:
            with self._lock:
                if check.id in self._checks:
                    self._make_room(check)
                else:
                    check.close()
            snapshot = check.exploration.snapshot
            if snapshot and len(snapshot.outcome.sitemaps) > _LARGE_TREE:
                # The tree that it replaced is full of cycles, and would stay for many steps.
                gc.collect()
            check.idle.set()

    def _make_room(self, newest: Check) -> None:
        for check in list(self._checks.values()):
            urls = sum(kept.url_count for kept in self._checks.values())
            size = sum(kept.exploration.recorded_bytes for kept in self._checks.values())
            is_full = (
                len(self._checks) > MOST_KEPT or urls > MOST_URLS or size > MOST_RECORDED_BYTES
            )
            if is_full and check is not newest and check.idle.is_set():
                self.remove(check)
