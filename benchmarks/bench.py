"""What a case is given: sites, programs to time, and a table to write to."""

import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import workloads
from benchmarks.measure import Timing, run_once, urls_in

PEERS = Path(__file__).parent / "peers"
# No further round starts after this long.
_ENOUGH_SECONDS = 90

Command = Sequence[object]
Prepare = Callable[[], object] | None


class Site(NamedTuple):
    url: str
    """Of the index."""
    folder: Path
    urls: int
    bytes: int


class Bench:
    def __init__(self, folder: Path, port: int, runs: int) -> None:
        self.folder = folder
        self.port = port
        self.late_port = port + 1
        self.missed: list[str] = []
        self._runs = runs
        self._outputs = itertools.count()

    def site(
        self,
        name: str,
        children: int,
        entries: int,
        spellings: Sequence[str] = ("plain",),
        zipped: bool = True,
        late: bool = False,
    ) -> Site:
        """Generated on first use, and kept for later runs."""
        base = f"http://127.0.0.1:{self.late_port if late else self.port}/{name}"
        folder, arguments = (
            self.folder / "www" / name,
            (base, children, entries, [*spellings], zipped),
        )
        stamp = folder / ".made"
        if not stamp.exists() or stamp.read_text().partition("\n")[0] != repr(arguments):
            # In another process: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                size = pool.submit(workloads.write_site, folder, *arguments).result()
            stamp.write_text(f"{arguments!r}\n{size}")
        size = int(stamp.read_text().partition("\n")[2])
        return Site(f"{base}/sitemap.xml", folder, children * entries, size)

    @property
    def large(self) -> Site:
        return self.site("large", 20, 50_000)

    @property
    def many(self) -> Site:
        return self.site("many", 1_000, 200, zipped=False)

    def our_command(self, *arguments: object) -> Command:
        return [sys.executable, "-m", "sitemapkit", *arguments]

    def peer_command(self, script: str, *arguments: object) -> Command:
        return [self.peer_programs / "python", PEERS / script, *arguments]

    def ours(
        self, *arguments: object, codes: tuple[int, ...] = (0,), before: Prepare = None
    ) -> Timing:
        return self.time(self.our_command(*arguments), codes, before)

    def python(self, code: str) -> Timing:
        return self.time([sys.executable, "-c", f"import sitemapkit\n{code}"])

    def peer(self, script: str, *arguments: object, before: Prepare = None) -> Timing:
        return self.time(self.peer_command(script, *arguments), before=before)

    def time(
        self, command: Command, codes: tuple[int, ...] = (0,), before: Prepare = None
    ) -> Timing:
        return self.in_turns(command, codes=codes, before=before)[0]

    def in_turns(
        self, *commands: Command, codes: tuple[int, ...] = (0,), before: Prepare = None
    ) -> list[Timing]:
        """`alternating`, for commands. `before` is not timed."""

        def run(command: Command, output: Path) -> Timing:
            if before:
                before()
            return run_once([str(word) for word in command], output, codes)

        outputs = (self.folder / "out" / f"{number}.out" for number in self._outputs)
        return self.alternating(*(partial(run, command, next(outputs)) for command in commands))

    def alternating(self, *jobs: Callable[[], Timing]) -> list[Timing]:
        """Each one's median run, with its highest peak. What a job times, it times once a turn.

        They take turns, so that a change in the machine's speed meets them all alike.
        """
        runs, self._runs = self._runs, 1
        rounds: list[list[Timing]] = []
        deadline = time.monotonic() + _ENOUGH_SECONDS
        try:
            while len(rounds) < runs and time.monotonic() < deadline:
                rounds.append([job() for job in jobs])
        finally:
            self._runs = runs
        return [
            done[-1]._replace(
                seconds=statistics.median(run.seconds for run in done),
                megabytes=max(run.megabytes for run in done),
            )
            for done in zip(*rounds, strict=True)
        ]

    @cached_property
    def peer_programs(self) -> Path:
        environment, wanted = self.folder / "peers", PEERS / "requirements.txt"
        stamp = environment / "installed.txt"
        if not stamp.exists() or stamp.read_text() != wanted.read_text():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            subprocess.run([environment / "bin/pip", "install", "-qqr", wanted], check=True)
            stamp.write_text(wanted.read_text())
        return environment / "bin"

    def confirm_equal(self, ours: Timing, theirs: Timing, count: int) -> None:
        mine, other = urls_in(ours.output), urls_in(theirs.output)
        if mine != other or mine[0] != count:
            raise SystemExit(f"{ours.output} and {theirs.output} do not hold the same {count} URLs")

    def row(
        self, job: str, ours: Timing, figure: str = "", target: str = "", met: bool = True
    ) -> None:
        self.missed += [] if met else [job]
        verdict = target + ("" if met else " **missed**")
        cells = (job, f"{ours.seconds:.2f} s", f"{ours.megabytes:.0f} MB", figure, verdict)
        print(f"| {' | '.join(cells)} |", flush=True)

    def versus(
        self,
        job: str,
        ours: Timing,
        name: str,
        theirs: Timing,
        factor: float = 0,
        megabytes: int = 0,
    ) -> None:
        ratio = theirs.seconds / ours.seconds
        figure = f"{ratio:.2f}× {name} ({theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB)"
        targets = [f"{factor:.3g}×"] * bool(factor) + [f"{megabytes:,} MB"] * bool(megabytes)
        met = ratio >= factor and ours.megabytes <= (megabytes or ours.megabytes)
        self.row(job, ours, figure, ", ".join(targets), met)
