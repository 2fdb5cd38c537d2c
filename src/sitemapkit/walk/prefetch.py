"""Threads that work ahead of the walk, nearest file first, within a budget of memory."""

import heapq
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
Rank = tuple[int, ...]

# How long small files wait for more to fill their batch, and how soon a cancel is noticed.
PATIENCE_SECONDS = 0.1
_AHEAD_BYTES = 48 * 1024 * 1024
_NAP_SECONDS = 0.003
_BUSY = 0.75


class Prefetcher(Generic[Job, Result]):
    """`work` returns its result and the bytes that the result holds."""

    def __init__(self, work: Callable[[Job], tuple[Result, int]], threads: int) -> None:
        self._work = work
        self._most = self._at_once = threads
        self._running = self._done = 0
        lock = threading.Lock()
        self._startable = threading.Condition(lock)
        self._finished = threading.Condition(lock)
        self._queue: list[tuple[Rank, Job]] = []
        self._started: set[Job] = set()
        self._results: dict[Job, tuple[Result, int] | BaseException] = {}
        self._held_bytes = 0
        self._awaited: Job | None = None
        self._threads: list[threading.Thread] = []
        self._closed = False

    def add(self, ranked: list[tuple[Rank, Job]]) -> None:
        """Ranks are distinct. A job may be added again, to move it forward."""
        with self._startable:
            for item in ranked:
                heapq.heappush(self._queue, item)
            self._startable.notify(len(ranked))
        for _ in range(min(self._most - len(self._threads), len(ranked))):
            self._threads.append(threading.Thread(target=self._run, daemon=True))
            self._threads[-1].start()

    def wait(self, job: Job, seconds: float) -> bool:
        """Whether the job is done. The awaited job may start whatever is held."""
        if job not in self._results and job in self._started:
            self._nap()
        with self._finished:
            if job not in self._results:
                self._awaited = job
                if job not in self._started:
                    self._startable.notify()
                if self._at_once < self._most and not self._finished.wait(_NAP_SECONDS):
                    self._widen(self._most)
                if job not in self._results:
                    self._finished.wait(seconds)
            return job in self._results

    def take(self, job: Job) -> Result:
        with self._startable:
            outcome = self._results.pop(job)
            if isinstance(outcome, BaseException):
                raise outcome
            was_full = self._held_bytes >= _AHEAD_BYTES
            self._held_bytes -= outcome[1]
            if was_full:
                self._startable.notify_all()
        return outcome[0]

    def close(self, seconds: float = 0) -> None:
        with self._startable:
            self._closed = True
            self._startable.notify_all()
        for thread in self._threads:
            thread.join(seconds / len(self._threads))

    def _nap(self) -> None:
        """Let quick jobs gather, and see whether the server or this process sets the pace.

        When it is this process, further threads only pass the GIL to and fro.
        """
        done, clock, work = self._done, time.perf_counter(), time.process_time()
        time.sleep(_NAP_SECONDS)
        is_busy = time.process_time() - work > _BUSY * (time.perf_counter() - clock)
        with self._startable:
            if is_busy and self._done > done:
                self._at_once = max(self._at_once - 1, 1)
            else:
                self._widen(self._at_once + 1)

    def _widen(self, at_once: int) -> None:
        before, self._at_once = self._at_once, min(at_once, self._most)
        self._startable.notify(self._at_once - before)

    def _next_job(self) -> Job | None:
        with self._startable:
            while not self._closed:
                if self._queue and self._queue[0][1] in self._started:
                    heapq.heappop(self._queue)
                elif (
                    self._running < self._at_once
                    and self._queue
                    and (self._held_bytes < _AHEAD_BYTES or self._queue[0][1] is self._awaited)
                ):
                    job = heapq.heappop(self._queue)[1]
                    self._started.add(job)
                    self._running += 1
                    return job
                else:
                    self._startable.wait()
        return None

    def _run(self) -> None:
        while (job := self._next_job()) is not None:
            self._finish(job)

    def _finish(self, job: Job) -> None:
        outcome: tuple[Result, int] | BaseException
        try:
            outcome = self._work(job)
        except BaseException as error:
            outcome = error
        with self._finished:
            self._results[job] = outcome
            self._running, self._done = self._running - 1, self._done + 1
            self._held_bytes += 0 if isinstance(outcome, BaseException) else outcome[1]
            if job is self._awaited:
                self._finished.notify()
