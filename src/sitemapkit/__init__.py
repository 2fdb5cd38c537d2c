"""Check, extract, build, compare and submit sitemap indexes.

Names are imported on first use, so that `import sitemapkit` and `--help` stay instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sitemapkit.errors import MissingExtraError, SitemapkitError, UsageError
from sitemapkit.version import __version__

if TYPE_CHECKING:
    from sitemapkit.api.check import Report as Report
    from sitemapkit.api.check import check as check
    from sitemapkit.api.rules import rules as rules
    from sitemapkit.api.tree import Tree as Tree
    from sitemapkit.api.tree import tree as tree
    from sitemapkit.api.urls import Urls as Urls
    from sitemapkit.api.urls import urls as urls
    from sitemapkit.audit.findings import Finding as Finding
    from sitemapkit.audit.rule import Rule as Rule
    from sitemapkit.walk.sitemap import Progress as Progress
    from sitemapkit.walk.sitemap import Sitemap as Sitemap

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
