"""Whether each file could be had at its address."""

from collections.abc import Iterator

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Rule
from sitemapkit.walk.sitemap import Sitemap

_ANSWERING = ex.with_child(ex.urlset())

FETCH_FAILED = Rule(
    "fetch-failed",
    "error",
    "Google",
    search_console=("Couldn't fetch", "General HTTP error"),
    reason="A file that does not arrive whole is not read, and none of its URLs count.",
    fix="Make the address answer reliably. For a slow server, raise --timeout or --max-time.",
    bad=ex.with_child(ex.File("(the connection closes without an answer)", status=None)),
    good=_ANSWERING,
)

HTTP_ERROR = Rule(
    "http-error",
    "error",
    "Google",
    search_console=("HTTP error", "General HTTP error"),
    reason="A sitemap is read only if it answers with status 200.",
    fix="Restore the file, or take it out of the index or robots.txt that names it.",
    bad=ex.with_child(ex.answer(404)),
    good=_ANSWERING,
)

HTML_RESPONSE = Rule(
    "html-response",
    "error",
    "Google",
    search_console=("Your Sitemap appears to be an HTML page",),
    reason="An error page, a login or a bot check with status 200 hides that the sitemap is gone.",
    fix="Serve the XML at this address, and exempt it from catch-all routes and challenges.",
    bad=ex.with_child(ex.raw("<!DOCTYPE html><html><body>Page not found</body></html>")),
    good=_ANSWERING,
)

NO_SITEMAP_FOUND = Rule(
    "no-sitemap-found",
    "error",
    "protocol",
    reason="robots.txt names no sitemap, and none lies at the usual addresses.",
    fix="Add a Sitemap: line with the full URL to robots.txt, or give the sitemap as the target. "
    "If the site did not answer at all, check its address: a bare domain means https.",
    bad=ex.Example({"/robots.txt": ex.raw("User-agent: *"), "/map.xml": ex.urlset()}, ex.SITE),
    good=ex.Example(
        {"/robots.txt": ex.raw(f"Sitemap: {ex.SITE}/map.xml"), "/map.xml": ex.urlset()}, ex.SITE
    ),
)

REDIRECT = Rule(
    "redirect",
    "warning",
    "advice",
    reason="Search engines need not follow a sitemap's redirect, and its scope moves with it.",
    fix="List and submit the final address.",
    bad=ex.Example(
        {**_ANSWERING.files, "/posts.xml": ex.answer(301, "/new.xml"), "/new.xml": ex.urlset()}
    ),
    good=_ANSWERING,
)


@REDIRECT.in_file
def _redirects(sitemap: Sitemap) -> Iterator[Fault]:
    # A loop, or a move to another site, is already a graver finding.
    failed = sitemap.status == "failed" and sitemap.defects[-1].rule == "fetch-failed"
    if sitemap.redirects and sitemap.skip != "other-site" and not failed:
        final = str(sitemap.redirects[-1].destination)
        yield Fault(sitemap, f"redirects ({sitemap.redirects[0].status}) to {final}", final)
