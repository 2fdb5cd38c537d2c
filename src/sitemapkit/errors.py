"""Exceptions mean that an operation could not run; what is wrong with a sitemap is a finding."""

from collections.abc import Iterator
from contextlib import contextmanager


class SitemapkitError(Exception):
    """The base of every exception that this package raises."""


class UsageError(SitemapkitError):
    """A target, an option or an input cannot be used."""


class MissingExtraError(SitemapkitError):
    """The job needs an optional part of the package that is not installed."""


@contextmanager
def needs_extra(extra: str, job: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, to say how to get it."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"{job} needs the '{extra}' extra ({error.name} is missing). "
            f"Install sitemapkit again with it; in a checkout: pip install '.[{extra}]'"
        ) from error
