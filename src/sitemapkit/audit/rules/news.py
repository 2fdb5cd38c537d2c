"""Google's news extension."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import polars as pl

from sitemapkit.audit import block_checks
from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey
from sitemapkit.protocol import dates
from sitemapkit.protocol.limits import MAX_NEWS

_VALUE = pl.col("value")
_MOST_AGE = timedelta(days=2)
# A date without a time ends this long after its midnight UTC in the latest zone.
_WHOLE_DAY = timedelta(hours=36)
_ARTICLE = """<news:news>
  <news:publication><news:name>The Example</news:name>
    <news:language>{language}</news:language></news:publication>
  <news:publication_date>{date}</news:publication_date>
  <news:title>{title}</news:title>
</news:news>"""


def _articles(
    language: str = "en", title: str = "Shoes", age: int = 0, count: int = 1
) -> ex.Example:
    def body(date: str) -> str:
        block = _ARTICLE.format(language=language, title=title, date=date)
        return "\n".join(ex.url(f"{ex.PAGE}/{number}", block) for number in range(count))

    def content() -> bytes:
        return ex.wrapped("urlset", body((datetime.now(UTC) - timedelta(age)).isoformat()))

    shown = f"({count:,} articles)" if count > 1 else body(f"({age} days ago)" if age else "(now)")
    return ex.alone(ex.File(shown, content))


NEWS_MISSING_TAG = Rule(
    "news-missing-tag",
    "error",
    "Google",
    search_console=("Missing XML tag", "Missing <publication> tag"),
    reason="An article needs a publication with its name and language, a date and a title.",
    fix="Add the tag with a value.",
    bad=_articles(title=""),
    good=_articles(),
)


@NEWS_MISSING_TAG.in_entries
def _missing(scan: Scan) -> Iterator[Hits]:
    return block_checks.missing_fields(scan, "news")


NEWS_INVALID_VALUE = Rule(
    "news-invalid-value",
    "error",
    "Google",
    search_console=("Invalid tag value", "Invalid date"),
    reason="The language is an ISO 639 code, zh-cn or zh-tw, and the date is a full W3C date.",
    fix="Write the language without a region, and give a time its zone.",
    bad=_articles("en-US"),
    good=_articles("zh-tw"),
)


@NEWS_INVALID_VALUE.in_entries
def _invalid(scan: Scan) -> Iterator[Hits]:
    return block_checks.invalid_values(scan, "news")


TOO_MANY_NEWS = Rule(
    "too-many-news",
    "error",
    "Google",
    search_console=("Too many News URLs",),
    reason="A file holds at most 1,000 <news:news> elements.",
    fix="Split the file, and drop the news block from articles older than two days.",
    bad=_articles(count=MAX_NEWS + 1),
    good=_articles(count=MAX_NEWS),
)


def _article_counts(scan: Scan) -> pl.DataFrame | None:
    blocks = next(scan.blocks("news"), None)
    return scan.files_of(blocks.heads).value_counts() if blocks else None


@TOO_MANY_NEWS.in_tree(_article_counts)
def _over_the_count(survey: Survey) -> Iterator[Fault]:
    for counts in survey.gathered(_article_counts):
        totals = counts.group_by("file").sum().filter(pl.col("count") > MAX_NEWS).collect()
        for file, count in totals.iter_rows():
            message = f"{count:,} news articles; the limit is {MAX_NEWS:,}"
            yield Fault(survey.files[file], message, str(count))


NEWS_TOO_OLD = Rule(
    "news-too-old",
    "warning",
    "Google",
    reason="A news sitemap is for the articles of the last two days.",
    fix="Drop the entry, or only its news block, after two days.",
    bad=_articles(age=3),
    good=_articles(age=1),
)


@NEWS_TOO_OLD.in_entries
def _too_old(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("news"):
        rows = blocks.named("publication_date").filter(dates.is_full_date(_VALUE))
        whole_day = pl.when(_VALUE.str.len_bytes() == dates.DATE_LENGTH).then(_WHOLE_DAY)
        latest = dates.instant(_VALUE) + whole_day.otherwise(timedelta(0))
        yield Hits(rows.filter(latest < scan.now - _MOST_AGE), "published more than two days ago")
