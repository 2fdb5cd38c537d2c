"""A file's bytes as UTF-8 with LF line ends, by what the file states about itself."""

import codecs
import re
from urllib.parse import quote

from sitemapkit.protocol.defects import Defect, UnreadableError
from sitemapkit.read.places import Place, replace_all

# The signatures of the XML specification's appendix F.
_SIGNATURES = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    b"<\0": "UTF-16LE",
    b"\0<": "UTF-16BE",
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,100}?\sencoding\s*=\s*["']([\w.:-]{1,40})["']""")
# What `surrogateescape` leaves for bytes that did not decode, after `surrogatepass`.
_STRAY_BYTES = re.compile(rb"(\xed[\xb2\xb3].(?:\xed[\xb2\xb3].)*)", re.DOTALL)
_OTHER_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def to_utf8(data: bytes) -> tuple[bytes, list[Defect]]:
    data = data.removeprefix(codecs.BOM_UTF8)
    signed = next((name for mark, name in _SIGNATURES.items() if data.startswith(mark)), None)
    declaration = _DECLARED.match(data)
    stated = signed or (declaration[1].decode() if declaration else "UTF-8")
    says_utf8 = stated.lower() in ("utf-8", "utf8")
    defects = []
    if not signed and _is_utf8(data):
        if not says_utf8 and not (data.isascii() and _extends_ascii(stated)):
            defects.append(_wrong(f"declares {stated}, but the bytes are UTF-8", stated))
        return _with_lf(data), defects
    if not says_utf8:
        defects.append(_wrong(f"encoded in {stated}, not UTF-8", stated))
    try:
        # Not final: a character that the end of a cut file splits is no stray byte.
        text = codecs.getincrementaldecoder(stated)("surrogateescape").decode(data)
        if _OTHER_SURROGATE.search(text):
            raise ValueError("half of a surrogate pair")
        data = _with_lf(text.encode(errors="surrogatepass"))
    except (LookupError, ValueError, TypeError, AssertionError) as error:
        raise UnreadableError("wrong-encoding", f"cannot be read as {stated}", stated, 1) from error
    data, strays = replace_all(data, _STRAY_BYTES, _percent_encoded, Place())
    message = f"bytes that are not {stated}; they are kept percent-encoded"
    return data, defects + [Defect("wrong-encoding", message, *where) for where in strays]


def _wrong(message: str, stated: str) -> Defect:
    return Defect("wrong-encoding", message, stated, lines=(1,))


def _percent_encoded(stray: bytes) -> bytes:
    # Any guess at the character might corrupt a URL; this keeps exactly what was written.
    return quote(stray.decode(errors="surrogatepass"), errors="surrogateescape").encode()


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _extends_ascii(encoding: str) -> bool:
    try:
        return "<".encode(encoding) == b"<"
    except (LookupError, ValueError):
        return False


def _with_lf(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
