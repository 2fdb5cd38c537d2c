"""Each file's count, or the cause of its failure, on standard error."""

from collections import Counter
from typing import TYPE_CHECKING

from click import style

from sitemapkit.cli.terminal import ProgressLine, say
from sitemapkit.wording import counted, printable, shortened

if TYPE_CHECKING:
    from sitemapkit.walk.sitemap import Progress, Sitemap

_MOST_OF_AN_OUTCOME = 25
_MOST_CAUSES = 10


class FileLog:
    """A progress callback. Past the first few of each outcome, files are only counted."""

    def __init__(self, line: ProgressLine, quiet: bool) -> None:
        self._line = line
        self._quiet = quiet
        self._seen = Counter[str]()
        self._unshown = Counter[str]()

    def __call__(self, progress: "Progress") -> None:
        sitemap = progress.sitemap
        remarks = _remarks(sitemap)
        outcome = "repaired" if sitemap.status == "read" and remarks else sitemap.status
        if sitemap.skip != "asked" and not (self._quiet and sitemap.complete):
            self._seen[outcome] += 1
            if self._seen[outcome] <= _MOST_OF_AN_OUTCOME:
                self._line.clear()
                say(_describe(sitemap, remarks))
            else:
                cause = f": {printable(shortened(sitemap.cause))}" if sitemap.cause else ""
                self._unshown[outcome + cause] += 1
        self._line(progress)

    def finish(self) -> None:
        self._line.clear()
        causes = self._unshown.most_common()
        for outcome, count in causes[:_MOST_CAUSES]:
            say(f"… and {count:,} more {outcome}")
        if rest := sum(count for _, count in causes[_MOST_CAUSES:]):
            say(f"… and {rest:,} more with other causes; `sitemapkit tree --all` lists them")


def _remarks(sitemap: "Sitemap") -> list[str]:
    remarks = [str(defect) for defect in sitemap.defects if str(defect) != sitemap.cause]
    if len(remarks) > 2:
        remarks[2:] = [counted(len(remarks) - 2, "other fault")]
    if sitemap.unusable:
        remarks.append(f"{counted(sitemap.unusable, 'entry', 'entries')} without a usable URL")
    return remarks


def _describe(sitemap: "Sitemap", remarks: list[str]) -> str:
    noun = "sitemap" if sitemap.kind == "sitemapindex" else "URL"
    parts = [counted(sitemap.entries, noun)] if sitemap.was_read else []
    if sitemap.cause:
        problem = f"{sitemap.status}: {printable(shortened(sitemap.cause))}"
        parts.append(problem if sitemap.complete else style(problem, fg="red"))
    note = f" ({printable(shortened('; '.join(remarks), 300))})" if remarks else ""
    return f"{printable(shortened(sitemap.url))}: {', '.join(parts)}{note}"
