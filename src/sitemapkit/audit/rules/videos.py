"""Google's video extension."""

from collections.abc import Iterator

import polars as pl

from sitemapkit.audit import block_checks
from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.protocol.extensions import RELATIONSHIPS, shares_domain
from sitemapkit.protocol.limits import MAX_VIDEO_TAGS
from sitemapkit.read import markup

_VALUE = pl.col("value")


def _block(extra: str = "", **changes: str | None) -> str:
    fields = {
        "thumbnail_loc": f"{ex.SITE}/a.jpg",
        "title": "Shoes",
        "description": "How they are made",
        "content_loc": f"{ex.SITE}/a.mp4",
    } | changes
    lines = [f"<video:{name}>{value}</video:{name}>" for name, value in fields.items() if value]
    return "<video:video>" + "\n  ".join(["", *lines, *filter(None, [extra])]) + "\n</video:video>"


def _video(extra: str = "", **changes: str | None) -> ex.Example:
    return ex.entry(_block(extra, **changes))


def _with_tags(count: int) -> ex.Example:
    tags = "<video:tag>shoes</video:tag>" * count
    return ex.alone(ex.generated(f"a video with {count} tags", lambda: ex.url(fields=_block(tags))))


VIDEO_MISSING_TAG = Rule(
    "video-missing-tag",
    "error",
    "Google",
    search_console=("Missing XML tag", "Missing thumbnail URL", "Missing video title"),
    reason="A video needs a thumbnail, a title, a description, and a content_loc or a player_loc.",
    fix="Add the tag with a value, or leave the video out.",
    bad=_video(thumbnail_loc=None),
    good=_video(content_loc=None, player_loc=f"{ex.SITE}/player?id=1"),
)


@VIDEO_MISSING_TAG.in_entries
def _missing(scan: Scan) -> Iterator[Hits]:
    return block_checks.missing_fields(scan, "video")


VIDEO_INVALID_VALUE = Rule(
    "video-invalid-value",
    "error",
    "Google",
    search_console=("Invalid tag value", "Invalid date", "Invalid URL"),
    reason="Google bounds a video's URLs, lengths, numbers, dates, flags and lists.",
    fix="Write the value as the message says, or leave an optional tag out.",
    bad=_video(duration="0"),
    good=_video(duration="28800"),
)


@VIDEO_INVALID_VALUE.in_entries
def _invalid(scan: Scan) -> Iterator[Hits]:
    return block_checks.invalid_values(scan, "video")


VIDEO_INVALID_ATTRIBUTE = Rule(
    "video-invalid-attribute",
    "error",
    "Google",
    search_console=("Missing XML attribute", "Invalid attribute value"),
    reason="A restriction or a platform needs its relationship, and an uploader's info page must "
    "be on the page's domain.",
    fix='Add relationship="allow" or "deny"; point info to your own site, or leave it out.',
    bad=_video("<video:restriction>CA MX</video:restriction>"),
    good=_video('<video:restriction relationship="deny">CA MX</video:restriction>'),
)


def _with_attribute(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    return rows.with_columns(value=markup.attribute(markup.attributes(rows["tag"]), name))


@VIDEO_INVALID_ATTRIBUTE.in_entries
def _relationships(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("video"):
        for field in ("restriction", "platform"):
            if len(rows := blocks.named(field)):
                known = _VALUE.is_in(RELATIONSHIPS).fill_null(False)
                rows = _with_attribute(rows, "relationship").filter(~known)
                yield Hits(rows, f'video:{field} needs relationship="allow" or "deny"')


@VIDEO_INVALID_ATTRIBUTE.in_entries
def _uploader_info(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("video"):
        if len(rows := blocks.named("uploader")):
            rows = _with_attribute(rows, "info").with_columns(scan.page_of(rows))
            elsewhere = ~shares_domain(_VALUE, pl.col("page"))
            yield Hits(rows.filter(elsewhere), "the uploader's info is not on the page's domain")


VIDEO_SAME_AS_PAGE = Rule(
    "video-same-as-page",
    "error",
    "Google",
    search_console=("Video location and play page location are the same",),
    reason="content_loc is the media file and player_loc the embedded player; neither is the page.",
    fix="Give the URL of the file or of the player.",
    bad=_video(content_loc=ex.PAGE),
    good=_video(),
)


@VIDEO_SAME_AS_PAGE.in_entries
def _same_as_page(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("video"):
        for field in ("content_loc", "player_loc"):
            rows = blocks.named(field)
            same = rows.filter(rows["value"] == scan.page_of(rows))
            yield Hits(same, f"video:{field} is the page's own URL")


VIDEO_URL_IS_PAGE = Rule(
    "video-url-is-page",
    "warning",
    "Google",
    search_console=("Video location URL appears to be a play page URL",),
    reason="By its address, this content_loc is a web page and not a media file.",
    fix="Give the file's URL, or the embedded player's in player_loc.",
    bad=_video(content_loc=f"{ex.SITE}/watch.html"),
    good=_video(player_loc=f"{ex.SITE}/embed.html"),
)
_PAGE_ADDRESS = (
    r"^[^?#]*\.html?(?:[?#]|$)"
    r"|//(?:www\.|m\.)?(?:youtube\.com/(?:watch|embed)|youtu\.be/|vimeo\.com/\d+$)"
)


@VIDEO_URL_IS_PAGE.in_entries
def _looks_like_a_page(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("video"):
        rows = blocks.named("content_loc").filter(_VALUE.str.contains(_PAGE_ADDRESS))
        yield Hits(rows.filter(rows["value"] != scan.page_of(rows)), "a page, not a media file")


TOO_MANY_VIDEO_TAGS = Rule(
    "too-many-video-tags",
    "error",
    "Google",
    search_console=("Invalid XML: too many tags",),
    reason="A video has at most 32 <video:tag> elements.",
    fix="Keep the 32 that describe it best.",
    bad=_with_tags(MAX_VIDEO_TAGS + 1),
    good=_with_tags(MAX_VIDEO_TAGS),
)


@TOO_MANY_VIDEO_TAGS.in_entries
def _over_the_count(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("video"):
        rows = block_checks.past_the_limit(blocks.named("tag"), "block", MAX_VIDEO_TAGS)
        yield Hits(rows, f"more than {MAX_VIDEO_TAGS} tags for one video")
