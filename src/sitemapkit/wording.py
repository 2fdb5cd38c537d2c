"""Numbers and untrusted text, as they are shown to people."""

import re

# Controls and the direction overrides: either would let a sitemap redraw a terminal.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 file`, `1,200 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def byte_size(size: float) -> str:
    """In units of 1,024, as the protocol's 50 MB are."""
    for unit in ("B", "kB", "MB"):
        if size < 1024:
            return f"{size:.0f} B" if unit == "B" else f"{round(size, 1):g} {unit}"
        size /= 1024
    return f"{round(size, 1):g} GB"


def printable(text: str) -> str:
    """The text on one line, with its control characters spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(text: str, width: int = 160) -> str:
    """Cut from the middle, since URLs differ at their ends."""
    if len(text) <= width:
        return text
    return f"{text[: width * 2 // 3]}…{text[-(width // 3 - 1) :]}"
