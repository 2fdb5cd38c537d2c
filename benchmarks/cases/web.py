"""The web app: loading against `check`, and how soon its pages answer."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import urllib3

from benchmarks.bench import Bench, Site
from benchmarks.cases.reading import checked
from benchmarks.measure import Timing

_ANSWER_SECONDS = 0.3
_LOAD_FACTOR = 1.2


class _App:
    """A user's steps, each timed until the server has sent the whole page."""

    def __init__(self, origin: str) -> None:
        self.seconds: dict[str, float] = {}
        self.megabytes = 0.0
        self._origin = origin
        self._check = ""

    def open(self, site: Site) -> None:
        start = time.perf_counter()
        self._check = self._send("POST", "/api/checks", json={"url": site.url}).json()["id"]
        self._finish("index", start)

    def load(self, name: str, urls: int, *sitemaps: str) -> None:
        start = time.perf_counter()
        self._send("POST", f"/api/checks/{self._check}/load", json={"sitemaps": sitemaps or None})
        if (found := self._finish(name, start)["counts"]["urls"]) != urls:
            raise SystemExit(f"The app loaded {found} URLs, not {urls}")

    def view(self, name: str, tab: str, **query: object) -> None:
        start = time.perf_counter()
        page = self._send("GET", f"/checks/{self._check}/{tab}", fields=query).data
        self.seconds[name] = time.perf_counter() - start
        if b'class="lead"' not in page:
            raise SystemExit(f"The page for {name} has no rows")

    def _finish(self, name: str, start: float) -> Any:
        # As often as the page asks.
        while (state := self._send("GET", f"/api/checks/{self._check}?wait=0.2").json())["running"]:
            pass
        self._send("GET", f"/checks/{self._check}/sitemaps")
        self.seconds[name] = time.perf_counter() - start
        return state["result"]

    def _send(self, method: str, path: str, **keywords: Any) -> urllib3.BaseHTTPResponse:
        response = urllib3.request(method, self._origin + path, timeout=120, **keywords)
        if response.status >= 300:
            raise SystemExit(f"{path} answered {response.status}: {response.data[:500]!r}")
        return response


@contextmanager
def _running(finished: list[_App]) -> Iterator[_App]:
    """A new process each time, so that no answer comes from an earlier round."""
    command = [sys.executable, "-m", "sitemapkit", "serve", "--no-open", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline() if process.stderr else ""
            if not (origin := re.search(r"http://[^/]+", said)):
                raise SystemExit(f"The app did not start: {said}")
            yield (app := _App(origin[0]))
        finally:
            process.terminate()
            usage = os.wait4(process.pid, 0)[2]
    app.megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    finished.append(app)


def _median(rounds: list[_App], *names: str) -> Timing:
    seconds = sorted(sum(app.seconds[name] for name in names) for app in rounds)
    return Timing(seconds[len(seconds) // 2], max(app.megabytes for app in rounds), Path())


def _rounds(bench: Bench, job: str, site: Site, use: Callable[[_App], None]) -> list[_App]:
    """The app is running already, as it is for a user; the command has to start."""
    rounds = list[_App]()

    def in_the_app() -> Timing:
        with _running(rounds) as app:
            app.open(site)
            use(app)
        return _median(rounds[-1:], "index", "all")

    ours, command = bench.alternating(in_the_app, lambda: checked(bench, site))
    ratio = ours.seconds / command.seconds
    figure = f"{ratio:.2f}× the time of `check` ({command.seconds:.2f} s)"
    bench.row(f"App, loading {job}", ours, figure, f"{_LOAD_FACTOR}×", ratio <= _LOAD_FACTOR)
    for name in [name for name in rounds[0].seconds if name not in ("index", "one", "all")]:
        timing = _median(rounds, name)
        figure, met = f"{timing.seconds * 1000:.0f} ms", timing.seconds <= _ANSWER_SECONDS
        bench.row(f"App, {job}: {name}", timing, figure, f"{_ANSWER_SECONDS * 1000:.0f} ms", met)
    return rounds


def case_web(bench: Bench) -> None:
    site = bench.large

    def use(app: _App) -> None:
        app.load("all", site.urls)
        app.view("first page", "urls")
        app.view("last page", "urls", offset=site.urls - 50)
        app.view("search", "urls", q="-4242")
        app.view("search for two words", "urls", q="a 77")
        app.view("first sort by URL", "urls", sort="loc", descending=True)
        app.view("first sort by lastmod", "urls", sort="lastmod")

    _rounds(bench, "1,000,000 URLs", site, use)


def case_web_small(bench: Bench) -> None:
    site = bench.site("small", 4, 100, zipped=False)

    def use(app: _App) -> None:
        app.load("all", site.urls)
        app.view("first page", "urls")

    _rounds(bench, "5 files", site, use)


def case_web_children(bench: Bench) -> None:
    site = bench.site("tiny", 50_000, 2, zipped=False)
    child = re.findall(r"<loc>(.*?)</loc>", (site.folder / "sitemap.xml").read_text())[25_000]

    def use(app: _App) -> None:
        app.view("last page", "sitemaps", offset=49_990)
        app.view("search", "sitemaps", q=child.rpartition("/")[2])
        app.load("one", 2, child)
        app.load("all", site.urls)
        app.view("URLs, when all are loaded", "urls")

    rounds = _rounds(bench, "50,000 children", site, use)
    bench.row("App, 50,000 children: listing them", _median(rounds, "index"))
    bench.row("App, 50,000 children: checking one", _median(rounds, "one"))
