"""Gzip, known by its first bytes and inflated under a cap."""

from isal import igzip_lib

from sitemapkit.protocol.defects import Defect, UnreadableError, too_large

ENDS_EARLY = Defect("bad-gzip", "the compressed data ends early")

GZIP_MAGIC = b"\x1f\x8b"
_NOT_OFFERED = ("br", "zstd", "compress")
_MOST_LAYERS = 4
_STEP_BYTES = 16 * 1024
_OUTPUT_BYTES = 16 * 1024 * 1024


def inflate(body: bytes, content_encoding: str, max_size: int) -> tuple[bytes, list[Defect]]:
    """The content under every layer of compression, and what was wrong with the layers."""
    defects: list[Defect] = []
    coding = content_encoding.strip().lower()
    if coding in _NOT_OFFERED:
        raise UnreadableError(
            "fetch-failed", f"sent with Content-Encoding {coding}, which was not asked for"
        )
    if coding == "deflate" and body.startswith(b"x"):
        body = _layer(body, igzip_lib.DECOMP_ZLIB, max_size, defects)
    elif "gzip" in coding and body and not body.startswith(GZIP_MAGIC):
        defects.append(Defect("bad-gzip", "sent with Content-Encoding gzip, but not compressed"))
    layers = 0
    while body.startswith(GZIP_MAGIC) and layers < _MOST_LAYERS:
        body = _layer(body, igzip_lib.DECOMP_GZIP, max_size, defects)
        layers += 1
    if layers > 1 + coding.count("gzip"):
        defects.append(Defect("bad-gzip", f"compressed {layers} times over"))
    return body, defects


def _layer(body: bytes, flag: int, max_size: int, defects: list[Defect]) -> bytes:
    blocks: list[bytes] = []
    try:
        rest = _members(body, flag, max_size, blocks)
    except igzip_lib.IsalError as error:  # type: ignore[misc]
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


def _members(body: bytes, flag: int, max_size: int, blocks: list[bytes]) -> bytes | None:
    """Inflate each member into `blocks`. Returns what follows the last, or None if it is cut."""
    # The trailer's word on the size is a hint only. If it is true, one buffer takes it all.
    output_bytes = min(max(int.from_bytes(body[-4:], "little") + 1, 4096), _OUTPUT_BYTES)
    size = position = 0
    step = len(body)
    while True:
        inflater = igzip_lib.IgzipDecompressor(flag)
        while not inflater.eof:
            given = body[position : position + step] if inflater.needs_input else b""
            position += len(given)
            block = inflater.decompress(given, output_bytes)
            if not (block or given or inflater.eof):
                return None
            size += len(block)
            if size > max_size:
                raise too_large(max_size)
            if block:
                blocks.append(block)
        position -= len(inflater.unused_data)
        if not body.startswith(GZIP_MAGIC, position):
            return body[position:]
        # What a member leaves is copied, so many members must not each be given all the rest.
        step = _STEP_BYTES
