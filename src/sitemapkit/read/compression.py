"""Gzip, known by its first bytes and inflated under a cap."""

from isal import isal_zlib

from sitemapkit.protocol.defects import Defect, UnreadableError, too_large

ENDS_EARLY = Defect("bad-gzip", "the compressed data ends early")

_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW, _ZLIB_WINDOW = 31, 15
_NOT_OFFERED = ("br", "zstd", "compress")
_MOST_LAYERS = 4
_STEP_BYTES = 256 * 1024
_OUTPUT_BYTES = 4 * 1024 * 1024


def inflate(body: bytes, content_encoding: str, max_size: int) -> tuple[bytes, list[Defect]]:
    """The content under every layer of compression, and what was wrong with the layers."""
    defects: list[Defect] = []
    coding = content_encoding.strip().lower()
    if coding in _NOT_OFFERED:
        raise UnreadableError(
            "fetch-failed", f"sent with Content-Encoding {coding}, which was not asked for"
        )
    if coding == "deflate" and body.startswith(b"x"):
        body = _layer(body, _ZLIB_WINDOW, max_size, defects)
    elif "gzip" in coding and body and not body.startswith(_MAGIC):
        defects.append(Defect("bad-gzip", "sent with Content-Encoding gzip, but not compressed"))
    layers = 0
    while body.startswith(_MAGIC) and layers < _MOST_LAYERS:
        body = _layer(body, _GZIP_WINDOW, max_size, defects)
        layers += 1
    if layers > 1 + coding.count("gzip"):
        defects.append(Defect("bad-gzip", f"compressed {layers} times over"))
    return body, defects


def _layer(body: bytes, window_bits: int, max_size: int, defects: list[Defect]) -> bytes:
    blocks: list[bytes] = []
    try:
        rest = _members(body, window_bits, max_size, blocks)
    except isal_zlib.error as error:  # type: ignore[misc]
        # Once deflate data is wrong, what follows is plausible text that nobody wrote, and
        # only the checksum at the very end shows it. So none of it can be trusted.
        raise UnreadableError("bad-gzip", f"the compressed data is damaged ({error})") from error
    if rest is None:
        if not blocks:
            raise UnreadableError("bad-gzip", "the compressed data ends before any content")
        defects.append(ENDS_EARLY)
    elif rest.strip(b"\0"):
        defects.append(Defect("bad-gzip", f"{len(rest):,} stray bytes follow the compressed data"))
    return b"".join(blocks)


def _members(body: bytes, window_bits: int, max_size: int, blocks: list[bytes]) -> bytes | None:
    """Inflate each member into `blocks`. Returns what follows the last, or None if it is cut."""
    size = position = 0
    while True:
        inflater = isal_zlib.decompressobj(window_bits)
        pending = b""
        while not inflater.eof:
            if not pending:
                pending = body[position : position + _STEP_BYTES]
                position += len(pending)
            block = inflater.decompress(pending, _OUTPUT_BYTES)
            if not (block or pending or inflater.eof):
                return None
            pending = inflater.unconsumed_tail
            size += len(block)
            if size > max_size:
                raise too_large(max_size)
            if block:
                blocks.append(block)
        position -= len(inflater.unused_data)
        if not body.startswith(_MAGIC, position):
            return body[position:]
