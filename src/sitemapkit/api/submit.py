"""`submit`: give Search Console a sitemap index, once it has passed the check."""

import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from sitemapkit.api.check import Report, check
from sitemapkit.api.tree import tree
from sitemapkit.engines.google_account import Credentials
from sitemapkit.engines.properties import Property
from sitemapkit.engines.search_console import Addresses, SearchConsole
from sitemapkit.errors import UsageError
from sitemapkit.fetch.source import REDIRECT_STATUSES
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.walk.sitemap import ProgressCallback

_CHECK_ONLY = ("ignore", "severity", "fail_on", "pages")


@dataclass(frozen=True, repr=False)
class Submission:
    """What `submit` did. `ok` is false if it refused, and `objections` says why."""

    url: str
    property: str
    method: str
    request_url: str
    report: Report | None
    """None for a deletion."""
    objections: tuple[str, ...]
    """With `force`, those that were overridden."""
    ok: bool
    sent: bool

    def __repr__(self) -> str:
        return f"<Submission {self}>"

    def __str__(self) -> str:
        if not self.ok:
            return f"Not submitted: {'; '.join(self.objections)}"
        if not self.sent:
            return f"Would send: {self.method} {self.request_url}"
        if self.method == "DELETE":
            return f"Removed {self.url} from {self.property}. Google may go on crawling it"
        return f"Submitted {self.url} to {self.property}"


def submit(
    url: str,
    property: str,
    *,
    force: bool = False,
    delete: bool = False,
    dry_run: bool = False,
    credentials: Credentials | None = None,
    endpoint: str | None = None,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Submission:
    """Check the sitemap at `url` with all that it lists, and submit that one file.

    A refusal of ours is a result whose `ok` is false; one of Google's raises `ServiceError`.
    """
    site = Property.of(property)
    calls = Addresses(site, endpoint)
    reading = {name: value for name, value in options.items() if name not in _CHECK_ONLY}
    settings = Options.of(reading)
    public = addresses.without_credentials(url.strip()).partition("#")[0]
    address = addresses.parse(public) if "://" in public else None
    if address is None:
        raise UsageError(
            f"Give the sitemap's full public URL, such as {site.root}sitemap.xml, not {public!r}"
        )
    is_signed_in = settings.auth or settings.headers or addresses.without_credentials(url) != url
    with ExitStack() as stack:
        console = None
        if not dry_run:
            # Before the check, so that missing credentials cost no wait.
            console = SearchConsole(site, calls, credentials, settings, writes=True)
            stack.enter_context(closing(console))
        report = None if delete else check(url, progress=progress, cancel=cancel, **options)
        objections = _objections(address, site, report) if report else ()
        if report and not objections and is_signed_in and _needs_credentials(public, reading):
            objections = ("it cannot be read without your credentials, which Google does not have",)
        ok = force or not objections
        if cancel and cancel.is_set():
            objections, ok = ("cancelled",), False
        if ok and console:
            (console.delete if delete else console.submit)(public)
    method, request = "DELETE" if delete else "PUT", str(calls.sitemap(public))
    return Submission(
        public, site.name, method, request, report, objections, ok, ok and not dry_run
    )


def _needs_credentials(url: str, reading: dict[str, Any]) -> bool:
    """A 403 proves nothing: a bot check that refuses us may let Googlebot in."""
    bare: dict[str, Any] = {"auth": None, "headers": None, "follow": False, "max_redirects": 0}
    root = tree(url, **reading | bare).sitemaps[0]
    return not root.was_read and root.http_status in (200, 401, 404, *REDIRECT_STATUSES)


def _objections(address: Address, site: Property, report: Report) -> tuple[str, ...]:
    found = []
    roots = [sitemap for sitemap in report.sitemaps if sitemap.parent is None]
    if named := [root.url for root in roots if root.declared or root.guessed]:
        found.append(f"that address is no sitemap; submit {' or '.join(named[:5])}")
    elif roots[0].redirects:
        final = roots[0].redirects[-1].destination
        found.append(f"it redirects; submit the final address, {final}")
    if not site.holds(address):
        found.append(f"it is outside the property {site.name}")
    if not report.ok:
        problem = "failed" if report.verdict == "fail" else "could not read every file"
        found.append(f"the check {problem}")
    return tuple(found)
