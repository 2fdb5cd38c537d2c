"""A user's text file, as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import BinaryIO

from sitemapkit.errors import UsageError

_BLOCK_BYTES = 8 * 1024 * 1024
# What Excel and Notepad write. Each further candidate makes a wrong guess likelier.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp932"]
# What is left of Markdown around a pasted list.
_FENCE = re.compile(rb"^```\w*$", re.MULTILINE)


def text_blocks(
    stream: BinaryIO,
    source: str,
    encoding: str | None,
    warnings: list[str],
    candidates: Sequence[str] = _ENCODINGS,
) -> Iterator[bytes]:
    """Lines end in LF, the last one too, and there is no BOM. A guess is added to `warnings`."""
    rest = b""
    guess = partial(_guessed, source=source, warnings=warnings, candidates=candidates)
    for block in _in_utf8(stream, source, encoding, guess):
        block = rest + block
        # A closing CR may be half of a CRLF.
        end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        if end:
            yield _tidied(block[:end])
        rest = block[end:]
    if rest := rest.rstrip(b"\r\x1a"):
        yield _tidied(rest + b"\n")


def _tidied(block: bytes) -> bytes:
    if b"\xef" in block:
        block = block.replace(codecs.BOM_UTF8, b"")
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return _FENCE.sub(b"", block) if b"`" in block else block


def _in_utf8(
    stream: BinaryIO, source: str, encoding: str | None, guess: Callable[[bytes], str]
) -> Iterator[bytes]:
    decoder = None
    try:
        while block := stream.read(_BLOCK_BYTES):
            if decoder is None:
                # To a whole character. In UTF-16, an LF byte is half of one.
                if b"\0" not in block:
                    block += stream.readline()
                    # ASCII tells nothing about the encoding of what follows.
                    if block.isascii() and encoding is None:
                        yield block
                        continue
                encoding = encoding or guess(block)
                decoder = codecs.getincrementaldecoder(encoding)()
            yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode() if decoder else b""
    except UnicodeError as error:
        raise UsageError(
            f"{source}: not all of it is {encoding} text. Save it as UTF-8, or give --encoding"
        ) from error


def _guessed(block: bytes, source: str, warnings: list[str], candidates: Sequence[str]) -> str:
    from charset_normalizer import from_bytes

    # Any two bytes are some character in UTF-16, but there a line's end has a zero byte.
    has_zero = b"\0" in block
    possible = [name for name in candidates if has_zero or "_16" not in name]
    matches = from_bytes(block, cp_isolation=possible, threshold=10, preemptive_behaviour=False)
    # Not `best()`: it judges by prose, and ranks Shift_JIS first for the UTF-8 of /ação/.
    best = max(matches, key=lambda m: m.encoding == "utf_8" and "\0" not in str(m), default=None)
    if best is None:
        raise UsageError(f"{source}: its encoding is unknown. Save it as UTF-8, or give --encoding")
    if best.encoding == "cp932" and any(match.encoding == "cp1252" for match in matches):
        raise UsageError(
            f"{source}: it could be Windows-1252 or Shift_JIS. "
            "Save it as UTF-8, or give --encoding cp1252 or --encoding cp932"
        )
    if not best.encoding.startswith("utf"):
        warnings.append(f"{source} was read as {best.encoding}; --encoding names another")
    return best.encoding
