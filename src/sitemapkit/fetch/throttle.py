"""Politeness to each host: how many requests at once, and how often."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Throttle:
    """One is shared by all the targets of a run, since they may share a host."""

    def __init__(self, concurrency: int, rate: float | None) -> None:
        self._interval = 1 / rate if rate else 0.0
        self._lock = threading.Lock()
        self._slots: dict[str, threading.Semaphore] = defaultdict(
            lambda: threading.Semaphore(concurrency)
        )
        self._next_start: dict[str, float] = defaultdict(float)

    @contextmanager
    def turn(self, host: str, stopped: threading.Event) -> Iterator[None]:
        with self._lock:
            slots = self._slots[host]
        with slots:
            while (delay := self._claim_start(host)) and not stopped.wait(delay):
                pass
            yield

    def hold_back(self, host: str, seconds: float) -> None:
        """A host that asks one request to wait means all of them."""
        with self._lock:
            self._next_start[host] = max(self._next_start[host], time.monotonic() + seconds)

    def _claim_start(self, host: str) -> float:
        """Zero if a request may start now, or else the seconds until it may try again."""
        with self._lock:
            now = time.monotonic()
            if now < self._next_start[host]:
                return self._next_start[host] - now
            self._next_start[host] = now + self._interval
            return 0
