"""The Chrome extension, copied out of the package to where a browser can load it."""

import json
import shutil
from pathlib import Path

from sitemapkit.errors import UsageError

_PACKAGED = Path(__file__).with_name("extension")
_SOURCE = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "extension"


def copy_extension(folder: Path, port: int) -> None:
    """Into a new or empty folder, or over an earlier copy."""
    if folder.resolve() == _SOURCE.resolve():
        raise UsageError(f"{folder} is the extension's source: load it as it is, or name another")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())) and not _is_copy(folder):
        raise UsageError(f"{folder} holds something else: name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in _SOURCE.iterdir():
        shutil.copyfile(file, folder / file.name)
    (folder / "settings.js").write_text(f"export const PORT = {port};\n", "utf-8")


def _is_copy(folder: Path) -> bool:
    try:
        copy, source = (json.loads((f / "manifest.json").read_bytes()) for f in (folder, _SOURCE))
        return bool(copy["key"] == source["key"])
    except (OSError, ValueError, LookupError, TypeError):
        return False
