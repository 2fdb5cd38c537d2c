"""The pages of a built site."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import polars as pl

from sitemapkit.builder.settings import Settings
from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.git_dates import commit_dates
from sitemapkit.builder.sources.records import text_column
from sitemapkit.builder.sources.table import FILE, Remarks, Table
from sitemapkit.errors import UsageError
from sitemapkit.fetch.folder import Folder
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.read.page import PAGE_BYTES, page_signals

_ERROR_PAGE = re.compile(r"(?:^|/)(?:40[34]|50[0x])\.html?$|^(?:404|500)/index\.html?$")
_PROOF_OF_OWNERSHIP = re.compile(r"(?:google|yandex_)[0-9a-f]{16}\.html")
_INDEX_FILE = re.compile(r"(?:^|(?<=/))index\.html?$")


def files_under(root: Path, endings: tuple[str, ...]) -> Iterator[str]:
    """Their paths inside the folder. Hidden files and folders are no part of a site."""

    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "node_modules")
        inside = Path(folder).relative_to(root)
        for name in sorted(names):
            if name.lower().endswith(endings) and not name.startswith("."):
                yield (inside / name).as_posix()


def url_path(relative: str) -> str:
    return quote(relative, safe="/!$&'()*+,;=:@", errors="surrogateescape")


def read_html_folder(
    root: Path, files: list[str], output: Path, settings: Settings, remarks: Remarks
) -> Iterator[Table]:
    folder = Folder(root, _address_of(root, output, settings), 0)
    dates = commit_dates(root) if settings.git_dates else {}
    if settings.git_dates and not any(file in dates for file in files):
        raise UsageError(f"--git-dates: no page in {root} is committed as it stands")
    for start in range(0, len(files), table.BATCH_ROWS):
        batch = files[start : start + table.BATCH_ROWS]
        pages = {f: url for f in batch if (url := _url_of(root, f, folder, settings, remarks))}
        cells = [
            text_column("loc", list(pages.values())),
            text_column("lastmod", [dates.get(file) for file in pages]),
            text_column(FILE, [str(root / file) for file in pages]),
        ]
        yield Table(str(root), pl.DataFrame(cells))


def _address_of(root: Path, output: Path, settings: Settings) -> Address:
    base = settings.site or settings.base
    if base is None:
        raise UsageError(f"A folder of HTML needs --base-url, such as https://example.com/: {root}")
    if settings.site is None and output.resolve().is_relative_to(root.resolve()):
        # `--base-url` is the address of the output, which may be a folder inside the site.
        below = url_path(output.resolve().relative_to(root.resolve()).as_posix()) + "/"
        if base.path.endswith(f"/{below}"):
            return Address(base.origin, base.path.removesuffix(below))
    return base


def _url_of(
    root: Path, file: str, folder: Folder, settings: Settings, remarks: Remarks
) -> str | None:
    if _ERROR_PAGE.search(file) or _PROOF_OF_OWNERSHIP.fullmatch(file):
        remarks.left_out["error or verification page"] += 1
        return None
    path = _INDEX_FILE.sub("", file)
    path = path.removesuffix(".html") if settings.clean_urls else path
    address = Address(folder.base.origin, folder.base.path + url_path(path))
    with (root / file).open("rb") as stream:
        signals = page_signals(stream.read(PAGE_BYTES), {})
    canonical = signals.other_canonical(address)
    if signals.noindex:
        remarks.left_out["noindex"] += 1
    elif signals.refresh and addresses.parse(signals.refresh, address) != address:
        remarks.left_out["redirect"] += 1
    elif canonical is None:
        return str(address)
    elif folder.locate(canonical) == (root / file).resolve():
        # Another spelling of this same page, such as /about for about.html.
        return str(canonical)
    elif canonical.origin != address.origin:
        remarks.left_out[f"canonical on {canonical.origin}"] += 1
    else:
        remarks.left_out["not canonical"] += 1
    return None
