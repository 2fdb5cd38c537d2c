"""Search Console's view of a property as text."""

from collections.abc import Iterator
from itertools import groupby

from click import style

from sitemapkit.engines.standing import ONLY_SUBMITTED, Row, Standing
from sitemapkit.wording import counted, printable, shortened

_MOST_CHILDREN = 25
_COLUMNS = "{:>11}  {:>11}  {:>6}  {:>8}  {:10}  {}"


def status_lines(standing: Standing, everything: bool) -> Iterator[str]:
    if standing.rows:
        heading = _COLUMNS.format("GOOGLE", "OURS", "ERRORS", "WARNINGS", "LAST READ", "SITEMAP")
        yield style(heading, dim=True)
    else:
        yield f"No sitemap has been submitted to {printable(standing.property)}."
    for parent, group in groupby(standing.rows, lambda row: row.parent):
        rows = list(group)
        if parent and not everything and len(rows) > _MOST_CHILDREN:
            yield from map(_line, sorted(rows, key=_is_plain)[:_MOST_CHILDREN])
            yield style(f"  … {len(rows) - _MOST_CHILDREN:,} more (--all lists them)", dim=True)
        else:
            yield from map(_line, rows)
    if twice := standing.submitted_twice:
        yield f"\n{counted(len(twice), 'child', 'children')} submitted separately as well."
        yield "The index is enough; `sitemapkit submit --delete URL` removes one:"
        yield from (f"  {printable(url)}" for url in twice)
    if standing.only_in_robots:
        yield "\nIn robots.txt, but not submitted:"
        yield from (f"  {printable(url)}" for url in standing.only_in_robots)
    yield "\n" + style(ONLY_SUBMITTED, dim=True)


def _is_plain(row: Row) -> bool:
    google = row.google
    if google is None or google.errors or google.warnings or row.problem:
        return False
    return row.urls in (None, google.counts.get("web", 0))


def _line(row: Row) -> str:
    name = "  " * bool(row.parent) + printable(shortened(row.url))
    ours = "-" if row.urls is None else f"{row.urls:,}"
    remarks = [f"ours: {row.problem}"] if row.problem else []
    if google := row.google:
        pages = f"{google.counts['web']:,}" if "web" in google.counts else "-"
        read = printable(str(google.downloaded or "never")[:10])
        text = _COLUMNS.format(
            pages, ours, f"{google.errors:,}", f"{google.warnings:,}", read, name
        )
        text = style(text, fg="red") if google.errors else text
        remarks += [f"{n:,} {kind}" for kind, n in google.counts.items() if kind != "web"]
        remarks += ["pending"] * google.is_pending
    else:
        text = _COLUMNS.format("-", ours, "-", "-", "-", name)
        remarks.append("not listed by Google")
    return text + (f"  ({printable(shortened('; '.join(remarks), 300))})" if remarks else "")
