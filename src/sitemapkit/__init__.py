"""Check, extract, build, compare and submit sitemap indexes.

Names are imported on first use, so that `import sitemapkit` and `--help` stay instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sitemapkit.errors import MissingExtraError, SitemapkitError, UsageError
from sitemapkit.version import __version__

if TYPE_CHECKING:
    from sitemapkit.api.build import Build as Build
    from sitemapkit.api.build import BuildProgress as BuildProgress
    from sitemapkit.api.build import InvalidRowsError as InvalidRowsError
    from sitemapkit.api.build import build as build
    from sitemapkit.api.check import Report as Report
    from sitemapkit.api.check import check as check
    from sitemapkit.api.diff import Diff as Diff
    from sitemapkit.api.diff import diff as diff
    from sitemapkit.api.index import Index as Index
    from sitemapkit.api.index import index as index
    from sitemapkit.api.indexnow import Announcement as Announcement
    from sitemapkit.api.indexnow import indexnow as indexnow
    from sitemapkit.api.rules import rules as rules
    from sitemapkit.api.sites import SiteResult as SiteResult
    from sitemapkit.api.sites import Sites as Sites
    from sitemapkit.api.sites import check_many as check_many
    from sitemapkit.api.sites import urls_many as urls_many
    from sitemapkit.api.status import Status as Status
    from sitemapkit.api.status import status as status
    from sitemapkit.api.submit import Submission as Submission
    from sitemapkit.api.submit import submit as submit
    from sitemapkit.api.tree import Tree as Tree
    from sitemapkit.api.tree import tree as tree
    from sitemapkit.api.urls import Urls as Urls
    from sitemapkit.api.urls import urls as urls
    from sitemapkit.audit.findings import Finding as Finding
    from sitemapkit.audit.rule import Rule as Rule
    from sitemapkit.engines.client import ServiceError as ServiceError
    from sitemapkit.walk.sitemap import Progress as Progress
    from sitemapkit.walk.sitemap import Sitemap as Sitemap
    from sitemapkit.web.server import serve as serve

_HOMES = {
    "check": "api.check",
    "Report": "api.check",
    "Finding": "audit.findings",
    "rules": "api.rules",
    "Rule": "audit.rule",
    "urls": "api.urls",
    "Urls": "api.urls",
    "tree": "api.tree",
    "Tree": "api.tree",
    "build": "api.build",
    "Build": "api.build",
    "index": "api.index",
    "Index": "api.index",
    "diff": "api.diff",
    "Diff": "api.diff",
    "submit": "api.submit",
    "Submission": "api.submit",
    "status": "api.status",
    "Status": "api.status",
    "indexnow": "api.indexnow",
    "Announcement": "api.indexnow",
    "serve": "web.server",
    "urls_many": "api.sites",
    "check_many": "api.sites",
    "Sites": "api.sites",
    "SiteResult": "api.sites",
    "ServiceError": "engines.client",
    "InvalidRowsError": "api.build",
    "BuildProgress": "api.build",
    "Sitemap": "walk.sitemap",
    "Progress": "walk.sitemap",
}

__all__ = ["MissingExtraError", "SitemapkitError", "UsageError", "__version__"]
__all__ += list(_HOMES)


def __dir__() -> list[str]:
    return sorted(__all__)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'sitemapkit' has no attribute {name!r}")
        return getattr(import_module(f"sitemapkit.{_HOMES[name]}"), name)
