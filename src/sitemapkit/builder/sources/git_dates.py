"""When each file last changed, by its commits. File times only tell when it was checked out."""

import os
import subprocess
from pathlib import Path

from sitemapkit.errors import UsageError


def commit_dates(folder: Path) -> dict[str, str]:
    """By path inside the folder. A file with uncommitted changes has no date."""
    if _git(folder, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise UsageError(
            "--git-dates: the clone is shallow, so older files would all get one false date. "
            "Run git fetch --unshallow, or check out with fetch-depth: 0"
        )
    names = ("--name-only", "--relative", "--no-renames", "-z")
    log = _git(folder, "log", *names, "-c", "--no-show-signature", "--format=%x00/%cI", "--", ".")
    dates: dict[str, str] = {}
    date = ""
    for word in (word.removeprefix("\n") for word in log.split("\0")):
        if word.startswith("/"):
            # Versions of git differ in how they spell UTC.
            date = word[1:].replace("+00:00", "Z")
        elif word:
            dates.setdefault(word, date)
    for changed in _git(folder, "diff", *names, "HEAD", "--", ".").split("\0"):
        dates.pop(changed, None)
    return dates


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True)
    except FileNotFoundError as error:
        raise UsageError("--git-dates needs git, which is not installed") from error
    except subprocess.CalledProcessError as error:
        reason = os.fsdecode(error.stderr).strip().partition("\n")[0]
        raise UsageError(f"--git-dates: {folder}: {reason}") from error
    return os.fsdecode(done.stdout)
