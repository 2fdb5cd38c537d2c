"""Set up .venv on first use, then run sitemapkit or its tests.

python3 dev.py check examples/site    any sitemapkit command
python3 dev.py test                   the tests; further arguments go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "constraints.txt"


def install(extra: str) -> None:
    wanted = PINS.read_text() + (ROOT / "pyproject.toml").read_text()
    stamps = [ENVIRONMENT / f"installed-{name}" for name in (extra, "dev")]
    if any(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    print(f"Installing into {ENVIRONMENT}", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "-qq", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-c", PINS, "-e", f".[{extra}]"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed.")
    stamps[0].write_text(wanted)


def main(arguments: list[str]) -> int:
    if tuple(sys.version_info) < (3, 11):
        sys.exit("sitemapkit needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        install("dev")
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-q", "-n", "auto", *arguments[1:]], cwd=ROOT
        )
    install("excel,web")
    return subprocess.call([PYTHON, "-m", "sitemapkit", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
