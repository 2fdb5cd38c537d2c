"""Handing sites to threads or to a Dask cluster."""

import os
import queue
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from sitemapkit.api.sites_jobs import Job, failed
from sitemapkit.api.sites_parts import SiteResult, part_name, remove_drafts, stored_result
from sitemapkit.errors import UsageError, needs_extra
from sitemapkit.protocol.addresses import without_credentials
from sitemapkit.walk.targets import Remote, classify, flatten

SiteProgress = Callable[[SiteResult, int, int], None]
"""Called with each site's result, the number done and the number of all."""

Targets = Iterable[str | os.PathLike[str]]
_Start = Callable[[str, SiteResult], Future[SiteResult]]
_Lane = deque[tuple[str, SiteResult]]

_NOT_RUN = "cancelled"
_AT_ONCE = 8
# Enough to keep a large cluster busy, without handing its scheduler a million tasks.
_AT_ONCE_ON_A_CLUSTER = 2_000
_PATIENCE_SECONDS = 0.2


def absolute(path: str | os.PathLike[str]) -> Path:
    """A worker has a working folder of its own."""
    return Path(path).expanduser().absolute()


def run_sites(
    job: Job,
    targets: Targets,
    cluster: Any,
    at_once: int | None,
    progress: SiteProgress | None,
    cancel: threading.Event | None,
) -> list[SiteResult]:
    if at_once is not None and at_once < 1:
        raise UsageError("--sites-at-once must be more than 0")
    results, lanes = _plan(job, targets)
    done = len(results) - sum(map(len, lanes))
    if progress:
        for result in (r for r in results.values() if r.cause != _NOT_RUN):
            progress(result, done, len(results))
    at_once = at_once or (_AT_ONCE_ON_A_CLUSTER if cluster else _AT_ONCE)
    if lanes:
        with _on_cluster(job, cluster) if cluster else _on_threads(job, at_once) as start:
            for result in _results(lanes, start, at_once, cancel or threading.Event()):
                results[result.target] = result
                done += 1
                if progress:
                    progress(result, done, len(results))
    remove_drafts(job.folder, (result.part for result in results.values()))
    present = {path.name for path in job.folder.iterdir()}
    unshared = UsageError(f"its part is not in {job.folder}: the workers must share that folder")
    return [
        failed(SiteResult(r.target, r.part), unshared)
        if r.complete and r.part not in present
        else r
        for r in results.values()
    ]


def _plan(job: Job, targets: Targets) -> tuple[dict[str, SiteResult], list[_Lane]]:
    """What is known already, and the rest in a lane for each host."""
    results: dict[str, SiteResult] = {}
    lanes: dict[str, _Lane] = defaultdict(deque)
    description = job.description()
    # Even with other targets, a folder holds one kind of part.
    for path in islice(job.folder.glob("*.parquet"), 1):
        stored_result(path, description)
    for given in flatten([targets]):
        if not isinstance(given, str | os.PathLike) or given == "-":
            raise UsageError("Each of many targets is a URL, a domain or a path")
        target = os.fspath(given)
        try:
            kind = classify(given)
        except UsageError as error:
            name = without_credentials(target)
            results[name] = failed(SiteResult(name, part_name(name)), error)
            continue
        if isinstance(kind, Remote):
            name = kind.name + "/" * (kind.name == kind.address.origin)
            host = kind.address.authority.removeprefix("www.")
        else:
            name, host = target, (target := str(absolute(str(kind))))
        if name in results:
            continue
        blank = SiteResult(name, part_name(name), cause=_NOT_RUN)
        earlier = stored_result(job.folder / blank.part, description)
        results[name] = earlier if earlier and earlier.complete else blank
        if results[name] is blank:
            lanes[host].append((target, blank))
    if not results:
        raise UsageError("Give at least one target")
    try:
        job.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {job.folder}: {error.strerror}") from error
    return results, list(lanes.values())


def _results(
    lanes: list[_Lane], start: _Start, at_once: int, cancel: threading.Event
) -> Iterator[SiteResult]:
    """One site of a host at a time, so that its limits hold across processes too."""
    idle = deque(sorted(lanes, key=len, reverse=True))
    running: dict[Future[SiteResult], _Lane] = {}
    finished = queue.SimpleQueue[Future[SiteResult]]()
    while (idle or running) and not cancel.is_set():
        while idle and len(running) < at_once:
            future = start(*idle[0][0])
            running[future] = idle.popleft()
            future.add_done_callback(finished.put)
        try:
            future = finished.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            continue
        lane = running.pop(future)
        _, blank = lane.popleft()
        if lane:
            idle.appendleft(lane)
        error = UsageError(_NOT_RUN) if future.cancelled() else future.exception()
        yield failed(blank, error) if error else future.result()


@contextmanager
def _on_threads(job: Job, count: int) -> Iterator[_Start]:
    stop = threading.Event()
    with ThreadPoolExecutor(count) as pool:
        try:
            yield lambda target, blank: pool.submit(job, target, blank, stop)
        finally:
            stop.set()


@contextmanager
def _on_cluster(job: Job, cluster: Any) -> Iterator[_Start]:
    with needs_extra("cluster", "--cluster"):
        import distributed
    dask: Any = distributed
    is_ours = not isinstance(cluster, dask.Client)
    try:
        client = dask.Client(cluster, set_as_default=False) if is_ours else cluster
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from error
    executor = client.get_executor(pure=False)
    try:
        yield lambda target, blank: executor.submit(job, target, blank)
    finally:
        executor.shutdown(wait=False)
        if is_ours:
            client.close()
