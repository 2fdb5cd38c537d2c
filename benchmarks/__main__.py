import argparse
import compileall
import pkgutil
import shutil
import sysconfig
import tempfile
from importlib import import_module
from pathlib import Path

import sitemapkit
from benchmarks import cases
from benchmarks.bench import Bench
from benchmarks.servers import nginx

CASES = {
    name.removeprefix("case_").replace("_", "-"): function
    for module in pkgutil.iter_modules(cases.__path__)
    for name, function in vars(import_module(f"benchmarks.cases.{module.name}")).items()
    if name.startswith("case_")
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Time sitemapkit beside its peers."
    )
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"all, or some of: {' '.join(CASES)}"
    )
    parser.add_argument("--runs", type=int, default=5, help="of each command; the median counts")
    parser.add_argument("--port", type=int, default=8931, help="this one and the next are used")
    default = Path(tempfile.gettempdir(), "sitemapkit-benchmarks")
    parser.add_argument(
        "--folder", type=Path, default=default, help="keeps the workloads and peers"
    )
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    folder = options.folder.resolve()
    for part in ("www", "out"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    # As pip does when it installs, and as it did for the peers.
    source = Path(sitemapkit.__file__).parent
    for code in (source, sysconfig.get_path("purelib")):
        compileall.compile_dir(code, quiet=2)
    bench = Bench(folder, options.port, options.runs)
    with nginx(folder, options.port):
        for name in options.cases or CASES:
            print(
                f"\n### {name}\n\n| Job | Time | Peak | Compared | Target |\n|---|---|---|---|---|"
            )
            CASES[name](bench)
    shutil.rmtree(folder / "out")
    print(f"\nMissed: {'; '.join(bench.missed) or 'none'}")


if __name__ == "__main__":
    main()
