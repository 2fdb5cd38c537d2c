"""What a site has answered, kept on disk so that a later walk need not ask again."""

import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from sitemapkit.fetch.source import Request, Response, Source
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import Defect, UnreadableError

CANCELLED = Defect("fetch-failed", "cancelled")

_HEADERS = ("content-encoding", "content-type", "location")


class _Stored(NamedTuple):
    response: Response
    """Without its body."""
    start: int
    length: int


class Recording:
    """Bodies lie in one nameless temporary file, as they came. Safe on any thread."""

    def __init__(self) -> None:
        self.size = 0
        self._answers: dict[Address, _Stored | Defect] = {}
        self._bodies = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._lock = threading.Lock()

    def __contains__(self, address: Address | None) -> bool:
        return address in self._answers

    def keep(self, address: Address, answer: Response | Defect) -> None:
        if isinstance(answer, Defect):
            self._answers[address] = answer
            return
        headers = {name: answer.headers[name] for name in _HEADERS if name in answer.headers}
        with self._lock:
            if self._bodies.closed:
                return
            self._bodies.seek(self.size)
            self._bodies.write(answer.body)
            head = replace(answer, body=b"", headers=headers)
            self._answers[address] = _Stored(head, self.size, len(answer.body))
            self.size += len(answer.body)

    def answer(self, address: Address) -> Response:
        """Raises `UnreadableError` as the request did, or if there was none."""
        with self._lock:
            stored = self._answers.get(address, CANCELLED)
            if isinstance(stored, Defect):
                raise UnreadableError(stored.rule, stored.message, stored.value)
            self._bodies.seek(stored.start)
            return replace(stored.response, body=self._bodies.read(stored.length))

    def forget(self, addresses: Iterable[Address | None]) -> None:
        for address in filter(None, addresses):
            self._answers.pop(address, None)

    def clear(self) -> None:
        with self._lock:
            self._answers.clear()
            self.size = self._bodies.truncate(0)

    def close(self) -> None:
        with self._lock:
            self._answers.clear()
            self._bodies.close()


class Recorder:
    """A source that asks `live` only for what the recording lacks.

    Closing it ends the requests. What is recorded stays readable, so that a cancelled check
    still has its robots.txt.
    """

    def __init__(self, recording: Recording, live: Source, grown: Callable[[], None]) -> None:
        self._recording = recording
        self._live = live
        self._grown = grown
        self._closed = False

    def fetch(self, request: Request) -> Response:
        if self._closed or request.address in self._recording:
            return self._recording.answer(request.address)
        try:
            response = self._live.fetch(request)
        except UnreadableError as error:
            self._keep(request.address, error.defect)
            raise
        self._keep(request.address, response)
        return response

    def close(self) -> None:
        self._closed = True
        self._live.close()

    def _keep(self, address: Address, answer: Response | Defect) -> None:
        # What an aborted request gave says nothing about the site.
        if not self._closed:
            self._recording.keep(address, answer)
            self._grown()
