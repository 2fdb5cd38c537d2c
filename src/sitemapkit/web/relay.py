"""A source whose requests the browser extension makes, so that its cookies stay with it."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sitemapkit.fetch.source import Request, Response
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError

PICK_UP_SECONDS = 10.0
_POLL_SECONDS = 15
_GONE = "The extension has stopped answering. Click its button on the site again."


@dataclass(eq=False)
class _Errand:
    address: Address
    taken: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)
    answer: Response | UnreadableError | None = None

    def finish(self, answer: Response | UnreadableError) -> None:
        self.answer = answer
        self.taken.set()
        self.done.set()


class Relay:
    """Open requests for one origin. The extension polls for them and posts each answer."""

    def __init__(self, origin: str, max_time: float, give_up: Callable[[str], None]) -> None:
        self._origin = origin
        self._max_time = max_time
        self._give_up = give_up
        self._numbers = itertools.count(1)
        self._open: dict[int, _Errand] = {}
        self._changed = threading.Condition()
        self._has_news = False
        self._accepting = False

    def open_source(self) -> "Relay":
        with self._changed:
            self._accepting = True
        return self

    def fetch(self, request: Request) -> Response:
        if request.address.origin != self._origin:
            # No rule has this id: the limit is the extension's, and no fault of the site.
            raise UnreadableError("not-requested", "on a site that the extension may not read")
        errand, started = _Errand(request.address), time.monotonic()
        with self._changed:
            if not self._accepting:
                raise UnreadableError("fetch-failed", "cancelled")
            self._open[number := next(self._numbers)] = errand
            self._announce()
        if not errand.taken.wait(PICK_UP_SECONDS):
            self._give_up(_GONE)
        if not errand.done.wait(self._max_time - (time.monotonic() - started)):
            self.fail(number, f"timed out: not whole after {self._max_time:g} s")
        if isinstance(errand.answer, Response):
            return errand.answer
        raise errand.answer or UnreadableError("fetch-failed", "cancelled")

    def close(self) -> None:
        with self._changed:
            self._accepting = False
            for number in list(self._open):
                self.fail(number, "cancelled")
            self._announce()

    def poll(self) -> dict[int, str]:
        """Waits for news. The extension aborts any request of its own that is not listed."""
        with self._changed:
            self._changed.wait_for(lambda: self._has_news, _POLL_SECONDS)
            self._has_news = False
            for errand in self._open.values():
                errand.taken.set()
            return {number: str(errand.address) for number, errand in self._open.items()}

    def awaits(self, number: int) -> bool:
        return number in self._open

    def answer(self, number: int, answer: Response | UnreadableError) -> None:
        with self._changed:
            if errand := self._open.pop(number, None):
                errand.finish(answer)

    def fail(self, number: int, message: str) -> None:
        with self._changed:
            self.answer(number, UnreadableError("fetch-failed", message))
            self._announce()

    def redirected(self, number: int) -> None:
        """The browser does not tell where to. Behind it, a robots.txt is unknown, not absent."""
        errand = self._open.get(number)
        rule = "fetch-failed" if errand and errand.address.path == "/robots.txt" else "redirect"
        self.answer(number, UnreadableError(rule, "redirects, which the extension does not follow"))

    def _announce(self) -> None:
        self._has_news = True
        self._changed.notify_all()
