"""One file on its way through the reader."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import Defect

Kind = Literal["urlset", "sitemapindex", "text", "rss", "atom", "robots"]

# Large enough to spread the cost of each Polars call, small enough to stay in the cache.
PIECE_BYTES = 6 * 1024 * 1024


@dataclass(eq=False)
class Document:
    data: bytes
    """UTF-8, with LF line ends."""
    kind: Kind
    size: int
    """In bytes, uncompressed and as it was encoded."""
    defects: list[Defect]
    cut: Defect | None = None
    """The one of `defects` that says the bytes may stop short of the file's end."""
    start: int = 0
    """Where the XML begins, after any stray output."""
    number: int = 0
    """Its value in the `file` column."""
    address: Address | None = None
    """What its relative URLs are resolved against, where that is known."""
    entries_read: int = 0
    extensions: frozenset[str] = frozenset()
    """The customary prefixes of the namespaces that its root declares."""
    entry_end: bytes = b"</url>"
    sound: slice | None = None
    """The content of its root, if that is already known to be well formed."""
    _counted: tuple[int, int] = (0, 1)

    def line(self, offset: int) -> int:
        """Counting on from the last answer keeps a pass through the file linear."""
        known, line = self._counted
        line += self.data.count(b"\n", known, offset) - self.data.count(b"\n", offset, known)
        self._counted = offset, line
        return line

    def renumber(self, positions: range) -> None:
        """These defects count entries from the start of the piece that is to be read next."""
        for position in positions:
            defect = self.defects[position]
            entries = [entry and entry + self.entries_read for entry in defect.entries]
            self.defects[position] = defect._replace(entries=entries)

    def report_cut(self, defect: Defect) -> None:
        """The content stops short: one finding, under the cause nearest to the source."""
        if self.cut is None:
            self.defects.append(defect)
        else:
            position = self.defects.index(self.cut)
            self.defects[position] = self.cut._replace(lines=defect.lines, lossy=True)


class Root(NamedTuple):
    """A root element, reduced to what is needed to read the elements inside it."""

    kind: Kind
    name: bytes
    declarations: dict[str, str]
    """Namespaces by prefix."""
    namespace: str
    """Its own, which counts as the format's however it is spelled."""
    start_tag: bytes

    @property
    def end_tag(self) -> bytes:
        return b"</" + self.name + b">"

    @property
    def is_feed(self) -> bool:
        return self.kind in ("rss", "atom")


class Piece(NamedTuple):
    """A run of whole entries, well formed, on the lines that it has in its file."""

    document: Document
    root: Root
    offset: int
    body: bytes | memoryview
    cut: bool = False
    """Whether the file stops short here, so that the last entry may lack fields."""
    repairs: range = range(0)
    """The positions of its repairs in the document's defects."""
