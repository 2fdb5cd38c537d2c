"""The options of every command that reads sitemaps. Defaults live in `options.Options`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from sitemapkit.cli.settings import with_settings
from sitemapkit.options import Options
from sitemapkit.wording import byte_size

Command = TypeVar("Command", bound=Callable[..., Any])

_DEFAULTS = Options()


def pairs(separator: str, form: str) -> Callable[..., dict[str, str]]:
    """A callback that reads a repeated option as a mapping."""

    def parse(_context: object, _option: object, texts: tuple[str, ...]) -> dict[str, str]:
        if not all(separator in text for text in texts):
            raise click.BadParameter(f"give it as {form}")
        return {k.strip(): v.strip() for k, _, v in (text.partition(separator) for text in texts)}

    return parse


def _limit(name: str, kind: type, metavar: str, meaning: str) -> Callable[[Command], Command]:
    default = getattr(_DEFAULTS, name.replace("-", "_"))
    return click.option(f"--{name}", type=kind, metavar=metavar, help=f"{meaning} [{default:,}]")


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


http_options = together(
    _limit("concurrency", int, "N", "Requests at once to one host."),
    click.option("--rate", type=float, metavar="N", help="Requests a second to one host."),
    _limit("timeout", float, "SECONDS", "The longest silence."),
    _limit("max-time", float, "SECONDS", "The longest time for one file, retries included."),
    _limit("retries", int, "N", "Further attempts after a passing fault."),
    click.option(
        "-H",
        "--header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        callback=pairs(":", "'Name: value'"),
        help="Sent to the target's own origin alone. Repeatable.",
    ),
    click.option(
        "--auth",
        metavar="USER:PASSWORD",
        envvar="SITEMAPKIT_AUTH",
        help="Basic authentication, for the target's own origin alone. Or set SITEMAPKIT_AUTH.",
    ),
    click.option("--user-agent", metavar="TEXT", help="[sitemapkit/VERSION]"),
    click.option(
        "--allow-host",
        "allow_hosts",
        multiple=True,
        metavar="HOST",
        help="Another host that you control: its sitemaps are read. Repeatable.",
    ),
    click.option(
        "--map",
        "url_map",
        multiple=True,
        metavar="FROM=TO",
        callback=pairs("=", "FROM=TO"),
        help="Request URLs under FROM (production) from TO (staging). Repeatable.",
    ),
    click.option(
        "--max-size",
        metavar="SIZE",
        help=f"The largest file, after decompression. [{byte_size(_DEFAULTS.max_size)}]",
    ),
    _limit("max-depth", int, "N", "Levels of children; 1 reads no nested index's."),
    _limit("max-redirects", int, "N", "Redirects for one file."),
    _limit("max-files", int, "N", "Files for one target."),
    click.option(
        "--cache", metavar="DIR", help="Keep responses here, and ask only whether they changed."
    ),
    click.option(
        "--cache-size",
        metavar="SIZE",
        help=f"The most that the cache holds. [{byte_size(_DEFAULTS.cache_size)}]",
    ),
    click.option(
        "--trust-lastmod",
        is_flag=True,
        default=None,
        help="With --cache: do not ask for a child whose index lastmod has not moved.",
    ),
    click.option(
        "--config", metavar="FILE", help="Settings. [the nearest sitemapkit.toml or pyproject.toml]"
    ),
    click.option("--no-config", is_flag=True, help="Read no settings file."),
)

base_url = click.option(
    "--base-url", metavar="URL", help="The public address of a local folder, or a file's folder."
)
no_follow = click.option(
    "--no-follow", "follow", flag_value=False, default=None, help="Do not read an index's children."
)
ignore = click.option(
    "--ignore", multiple=True, metavar="RULE", help="Do not run this rule. Repeatable."
)
include = click.option("--include", multiple=True, metavar="PATTERN", help="Only URLs that match.")
exclude = click.option("--exclude", multiple=True, metavar="PATTERN", help="No URLs that match.")
children = click.option(
    "--children",
    multiple=True,
    metavar="PATTERN",
    help="Read only the children whose URL matches. Repeatable.",
)
output = click.option(
    "-o", "--output", metavar="FILE", help="Write to this file; its extension picks the format."
)
quiet = click.option(
    "-q", "--quiet", is_flag=True, help="Print only problems on standard error, and no progress."
)


def format_option(formats: tuple[str, ...]) -> Callable[[Command], Command]:
    return click.option(
        "--format", "format_name", metavar="|".join(formats), help=f"[{formats[0]}]"
    )


def given(values: dict[str, Any], for_check: bool = False) -> dict[str, Any]:
    """What the user set, here or in a settings file, as keyword arguments for the API."""
    typed = {name: value for name, value in values.items() if value not in (None, (), {})}
    path, skip = typed.pop("config", None), typed.pop("no_config", False)
    return typed if skip else with_settings(typed, path, for_check)
