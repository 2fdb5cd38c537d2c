"""What the formats for CI systems share."""

from pathlib import Path

from sitemapkit.audit.outcome import Outcome


def local_paths(outcome: Outcome) -> dict[str, str]:
    """For each sitemap that is a file here: its path, from the working folder if it lies below."""
    here = Path.cwd().resolve()
    paths = {sitemap.url: sitemap.path.resolve() for sitemap in outcome.sitemaps if sitemap.path}
    return {
        url: (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
        for url, path in paths.items()
    }
