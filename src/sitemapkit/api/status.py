"""`status`: what Search Console says of a property's sitemaps, beside our own counts."""

import json
import threading
from contextlib import closing
from typing import Any

import click

from sitemapkit.api.tree import tree
from sitemapkit.engines.google_account import Credentials
from sitemapkit.engines.properties import Property
from sitemapkit.engines.search_console import Addresses, SearchConsole
from sitemapkit.engines.standing import Standing
from sitemapkit.errors import UsageError
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.report.status_text import status_lines
from sitemapkit.walk.sitemap import ProgressCallback, Sitemap


class Status(Standing):
    """What `status` found. `rows` has each submitted sitemap followed by its children."""

    def __repr__(self) -> str:
        return f"<Status of {self.property}, {len(self.rows)} sitemaps>"

    def __str__(self) -> str:
        return click.unstyle("\n".join(status_lines(self, everything=False)))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)


def status(
    property: str,
    *,
    compare: bool = True,
    dry_run: bool = False,
    credentials: Credentials | None = None,
    endpoint: str | None = None,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Status:
    """List the submitted sitemaps and their children. `compare` reads them too, to count.

    With `dry_run` nothing is requested, and the result holds only its `request`.
    """
    site, settings = Property.of(property), Options.of(options)
    if site.is_domain and compare and (settings.auth or settings.headers):
        # They would go to whichever subdomains Google's answer names.
        raise UsageError("--auth and -H need a URL-prefix property, which names one origin")
    calls = Addresses(site, endpoint)
    request = f"GET {calls.sitemaps}"
    if dry_run:
        return Status.of(site, request, [], {}, None, [])
    with closing(SearchConsole(site, calls, credentials, settings, writes=False)) as console:
        submitted = console.sitemaps()
        children = {one.url: console.sitemaps(one.url) for one in submitted if one.is_index}
    if not compare:
        return Status.of(site, request, submitted, children, None, [])
    inside = [a for one in submitted if (a := addresses.parse(one.url)) and site.holds(a)]
    origins = {address.origin for address in inside} if site.is_domain else {site.root.origin}

    def read(urls: list[str], **more: Any) -> list[Sitemap]:
        return tree(urls, cancel=cancel, **options | more).sitemaps if urls else []

    ours = read([str(address) for address in inside], progress=progress)
    named = read([f"{origin}/robots.txt" for origin in sorted(origins)], follow=False)
    declared = [sitemap.url for sitemap in named if sitemap.declared]
    return Status.of(site, request, submitted, children, ours, declared)
