"""Our `Sitemap:` lines in a robots.txt. Every other byte stays as it is."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from sitemapkit.builder import names
from sitemapkit.builder.baseline import are_twins
from sitemapkit.errors import UsageError
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.read.robots import parse_robots


def read(path: Path) -> bytes:
    """Empty if there is none yet."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}") from error
    if b"\0" in content:
        raise UsageError(f"{path} is not UTF-8, so crawlers cannot read it. Save it as UTF-8")
    return content


def with_sitemaps(
    content: bytes, base: Address, indexes: Sequence[str], former: str | None
) -> bytes:
    """A line is ours if it names one of our indexes here, on a twin, or at the `former` base."""
    lines = content.splitlines(keepends=True)
    wanted = [f"{base}{name}" for name in indexes]
    ours = []
    for declaration in parse_robots(content).sitemaps:
        address = addresses.parse(declaration.url, base)
        if address and not address.query and names.is_index(address.path.rpartition("/")[2]):
            moved = address.directory.removeprefix(address.origin) == base.path and are_twins(
                address.origin, base.origin
            )
            if moved or address.directory == former:
                ours.append(declaration)
    absent = [url for url in wanted if url not in {declaration.url for declaration in ours}]
    for declaration in ours:
        line = lines[declaration.line - 1]
        if declaration.url in wanted:
            continue
        if absent:
            line = line.replace(declaration.url.encode(), absent.pop(0).encode(), 1)
        else:
            line = codecs.BOM_UTF8 * line.startswith(codecs.BOM_UTF8)
        lines[declaration.line - 1] = line
    ending = b"\r\n" if b"\r\n" in content else b"\n"
    content = b"".join(lines)
    if absent and content.removeprefix(codecs.BOM_UTF8) and not content.endswith((b"\n", b"\r")):
        content += ending
    return content + b"".join(f"Sitemap: {url}".encode() + ending for url in absent)
