"""The templates that the report and the app share, and what they may call."""

import re
from pathlib import Path
from urllib.parse import unquote

import jinja2

from sitemapkit.protocol import addresses, limits
from sitemapkit.version import __version__
from sitemapkit.wording import byte_size, counted, printable, shortened

STATIC = Path(__file__).with_name("static")

_ENCODED_TEXT = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")
_WEB_URL = re.compile(r"https?://[^\s/]", re.IGNORECASE)


def environment(*folders: Path) -> jinja2.Environment:
    """Every value is escaped, and its control characters are spelled out."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "number": "{:,}".format,
        "size": byte_size,
        "counted": counted,
        "shortened": shortened,
        "readable": readable,
        "href": href,
    }
    templates.globals |= {"version": __version__, "limits": limits}
    return templates


def readable(url: str) -> str:
    """With its letters decoded. ASCII stays encoded, since `%2F` and `/` are different URLs."""

    def decoded(match: re.Match[str]) -> str:
        text = unquote(match[0])
        return text if text.isprintable() and "\ufffd" not in text else match[0]

    return shortened(_ENCODED_TEXT.sub(decoded, url), 400)


def href(text: str) -> str | None:
    """Where a link for this value leads, if it is an http(s) URL."""
    return text if _WEB_URL.match(text) and addresses.parse(text) else None
