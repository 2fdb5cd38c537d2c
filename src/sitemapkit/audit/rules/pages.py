"""The listed pages themselves, with `--pages`."""

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Rule
from sitemapkit.audit.visits import Visit
from sitemapkit.walk.site import http_error


def _with_page(page: ex.File | str) -> ex.Example:
    file = ex.raw(f"<html><head>{page}</head></html>") if isinstance(page, str) else page
    return ex.Example({"/sitemap.xml": ex.urlset(), "/page": file}, options={"pages": "all"})


_FINE = _with_page("<title>Page</title>")

PAGE_HTTP_ERROR = Rule(
    "page-http-error",
    "error",
    "Google",
    search_console=("URLs not accessible",),
    reason="A listed page that cannot be fetched is not indexed, and casts doubt on the sitemap.",
    fix="Restore the page, or take it out of the sitemap.",
    bad=_with_page(ex.answer(404)),
    good=_FINE,
    needs="pages",
)


@PAGE_HTTP_ERROR.in_visit
def _failing(visit: Visit) -> str | None:
    if visit.response is None:
        return str(visit.error)
    if visit.response.ok or visit.response.location:
        return None
    return str(http_error(visit.response))


PAGE_NOINDEX = Rule(
    "page-noindex",
    "error",
    "Google",
    reason="The sitemap asks for the page to be indexed, and the page forbids it.",
    fix="Remove the noindex, or take the page out of the sitemap.",
    bad=_with_page('<meta name="robots" content="noindex, follow">'),
    good=_with_page('<meta name="robots" content="nofollow, max-image-preview: none">'),
    needs="pages",
)


@PAGE_NOINDEX.in_visit
def _noindex(visit: Visit) -> str | None:
    signals = visit.signals
    return f"noindex in {signals.noindex}" if signals.noindex and not signals.refresh else None


PAGE_REDIRECT = Rule(
    "page-redirect",
    "warning",
    "Google",
    search_console=("URLs not followed",),
    reason="A sitemap should list the addresses that are to appear in search results.",
    fix="List the address at which the redirects end.",
    bad=_with_page(ex.answer(301, "/page/")),
    good=_FINE,
    needs="pages",
)


@PAGE_REDIRECT.in_visit
def _redirecting(visit: Visit) -> str | None:
    if visit.response and visit.response.location:
        return f"redirects ({visit.response.status}) to {visit.response.location}"
    return visit.signals.refresh and f"redirects (meta refresh) to {visit.signals.refresh}"


PAGE_NOT_CANONICAL = Rule(
    "page-not-canonical",
    "warning",
    "Google",
    reason="The sitemap and the page name different addresses as the one to index.",
    fix="List the canonical URL, or correct the page's canonical link.",
    bad=_with_page('<link rel="canonical" href="/other">'),
    good=_with_page('<link rel="canonical" href="/page">'),
    needs="pages",
)


@PAGE_NOT_CANONICAL.in_visit
def _other_canonical(visit: Visit) -> str | None:
    canonical = None if visit.signals.refresh else visit.signals.other_canonical(visit.address)
    return f"names {canonical} as canonical, not itself" if canonical else None
