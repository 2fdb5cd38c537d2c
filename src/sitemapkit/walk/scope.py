"""Whether a listed file is read, and if not, why."""

from sitemapkit.protocol.addresses import Address
from sitemapkit.walk.loading import in_scope
from sitemapkit.walk.sitemap import Sitemap, Skip


def reason_to_skip(sitemap: Sitemap) -> tuple[Skip, str] | None:
    site, parent, address = sitemap.site, sitemap.parent, sitemap.address
    options = site.options
    if address is None:
        return "unusable", "not an http(s) URL"
    if parent and site.origin:
        sitemap.vouched = not site.includes(address.origin) and (
            in_scope(parent, address) or site.declares(address)
        )
        if not (sitemap.vouched or site.includes(address.origin)):
            return "other-site", "on another site (see --allow-host)"
    if parent and not options.follow:
        return "asked", "--no-follow"
    if site.folder and (absent := _why_not_local(sitemap, address)):
        return "not-local", absent
    if sitemap.depth > options.max_depth:
        return "limit", f"nested deeper than --max-depth {options.max_depth}"
    return None


def _why_not_local(sitemap: Sitemap, address: Address) -> str | None:
    site, parent = sitemap.site, sitemap.parent
    folder = site.folder
    if folder is None or folder.root is None:
        return "not given with the index"
    if folder.relative_path(address) is None:
        return "outside the folder" if site.origin else "not in the folder (see --base-url)"
    path = folder.locate(address)
    if address.query and (not site.whole or (parent and path == parent.path)):
        return "has a query string, so it is no file"
    # In a whole site's folder, its absence is a fault and is left for the fetch to meet.
    return None if path or site.whole else "not in the folder"
