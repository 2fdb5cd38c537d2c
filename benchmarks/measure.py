"""Run a command, and take its wall time and peak memory."""

import os
import subprocess
import sys
import time
import zlib
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: Path


def run_once(command: list[str], output: Path, codes: tuple[int, ...]) -> Timing:
    errors = output.with_suffix(".err")
    with output.open("wb") as stdout, errors.open("wb") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, cwd=output.parent)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        raise SystemExit(
            f"{command} exited with {process.returncode}:\n{errors.read_text()[-2000:]}"
        )
    unit = 1024**2 if sys.platform == "darwin" else 1024
    return Timing(seconds, usage.ru_maxrss / unit, output)


def urls_in(path: Path) -> tuple[int, int]:
    """The count and an order-free checksum of the first column, without holding it in memory."""
    count = checksum = 0
    with path.open("rb") as lines:
        for line in lines:
            if line.startswith(b"http"):
                count, checksum = count + 1, checksum + zlib.crc32(line.rstrip().partition(b",")[0])
    return count, checksum
