"""Google's image extension."""

from collections.abc import Iterator

from sitemapkit.audit import block_checks
from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.protocol.limits import MAX_IMAGES


def _image(loc: str = "https://cdn.example.net/a.jpg") -> str:
    return f"<image:image><image:loc>{loc}</image:loc></image:image>"


def _with_images(count: int) -> ex.Example:
    return ex.alone(
        ex.generated(f"a page with {count:,} images", lambda: ex.url(fields=_image() * count))
    )


IMAGE_MISSING_LOC = Rule(
    "image-missing-loc",
    "error",
    "Google",
    search_console=("Missing XML tag",),
    reason="Each <image:image> needs an <image:loc>.",
    fix="Give the image's URL, or leave the block out.",
    bad=ex.entry(_image("")),
    good=ex.entry(_image()),
)


@IMAGE_MISSING_LOC.in_entries
def _without_loc(scan: Scan) -> Iterator[Hits]:
    return block_checks.missing_fields(scan, "image")


IMAGE_INVALID_URL = Rule(
    "image-invalid-url",
    "error",
    "Google",
    search_console=("Invalid URL",),
    reason="An image's URL must be full. It may be on another host.",
    fix="Start the URL with https://, and leave out inline data: images.",
    bad=ex.entry(_image("/a.jpg")),
    good=ex.entry(_image()),
)


@IMAGE_INVALID_URL.in_entries
def _invalid_url(scan: Scan) -> Iterator[Hits]:
    return block_checks.invalid_values(scan, "image")


TOO_MANY_IMAGES = Rule(
    "too-many-images",
    "error",
    "Google",
    search_console=("Invalid XML: too many tags",),
    reason="An entry holds at most 1,000 images.",
    fix="List the 1,000 that matter most.",
    bad=_with_images(MAX_IMAGES + 1),
    good=_with_images(MAX_IMAGES),
)


@TOO_MANY_IMAGES.in_entries
def _over_the_count(scan: Scan) -> Iterator[Hits]:
    for blocks in scan.blocks("image"):
        rows = block_checks.past_the_limit(blocks.heads, "slot", MAX_IMAGES)
        yield Hits(rows, f"more than {MAX_IMAGES:,} images in one entry")
