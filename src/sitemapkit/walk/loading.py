"""From a file of the tree to its open document, or to the reason why there is none."""

from collections.abc import Callable

from sitemapkit.fetch.source import Request
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.read.document import Document
from sitemapkit.read.opening import open_document
from sitemapkit.walk.site import Fetched, http_error
from sitemapkit.walk.sitemap import Sitemap

LEFT_OUT = "left out by --children"


def fetch(sitemap: Sitemap, address: Address, is_new: Callable[[Address], bool]) -> Fetched:
    """Follow redirects within the scope, as far as an address that the walk has met."""
    return sitemap.site.follow(
        Request(address, sitemap.lastmod), lambda hop: in_scope(sitemap, hop) and is_new(hop)
    )


def in_scope(sitemap: Sitemap, address: Address) -> bool:
    """Whether this file's redirects and children may lead there."""
    own = sitemap.vouched and sitemap.address and address.origin == sitemap.address.origin
    return bool(own) or sitemap.site.includes(address.origin)


def document_of(fetched: Fetched, max_size: int) -> Document:
    """Raises `UnreadableError` unless the response holds a sitemap or a robots.txt."""
    response = fetched.response
    if fetched.error or response is None:
        raise fetched.error or UnreadableError("fetch-failed", "no response")
    if not response.ok:
        raise http_error(response)
    coding = response.headers.get("content-encoding", "")
    return open_document(response.body, max_size, coding, response.cut)


def settle(sitemap: Sitemap, fetched: Fetched, document: Document | None = None) -> Document | None:
    """Record how the fetch went, and return the document if there is one to read."""
    options = sitemap.site.options
    sitemap.address, sitemap.redirects = fetched.address, fetched.redirects
    sitemap.http_status = fetched.response.status if fetched.response else None
    if sitemap.site.folder and sitemap.path is None and sitemap.site.folder.root:
        sitemap.path = sitemap.site.folder.locate(fetched.address)
    try:
        if fetched.refused and in_scope(sitemap, fetched.refused):
            sitemap.mark_skipped("repeat", f"redirects to {fetched.refused}, which is listed too")
        elif fetched.refused:
            sitemap.mark_skipped("other-site", f"redirects to another site: {fetched.refused}")
        elif fetched.over_limit and options.max_redirects == 0:
            destination = fetched.redirects[-1].destination
            sitemap.mark_skipped("redirect", f"redirects to {destination} (--max-redirects 0)")
        elif fetched.over_limit:
            message = f"more than {options.max_redirects} redirects (--max-redirects)"
            raise UnreadableError("fetch-failed", message)
        else:
            document = document or document_of(fetched, options.max_size)
            if document.kind == "robots":
                raise UnreadableError("not-a-sitemap", "a robots.txt, not a sitemap")
            if sitemap.only_if_index and document.kind != "sitemapindex":
                sitemap.mark_skipped("asked", LEFT_OUT)
                return None
            sitemap.kind, sitemap.bytes = document.kind, document.size
            document.number, document.address = sitemap.number, sitemap.public_address
            return document
    except UnreadableError as error:
        sitemap.mark_failed(error.defect)
    return None
