"""`check`: the audit of a target and of everything that it lists."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Self

import click

from sitemapkit.audit.outcome import Outcome
from sitemapkit.audit.policy import Policy
from sitemapkit.audit.run import PageProgress, audited
from sitemapkit.files import atomic_write, refuse_to_replace
from sitemapkit.options import Options
from sitemapkit.report.formats import CHECK_FORMATS, choose_format, render_check
from sitemapkit.walk.sitemap import ProgressCallback, local_files
from sitemapkit.walk.targets import Target
from sitemapkit.walk.walker import Walk


class Report(Outcome):
    """What `check` found. `ok` is the answer for a gate."""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        return cls(**{field.name: getattr(outcome, field.name) for field in fields(outcome)})

    def __repr__(self) -> str:
        return f"<Report {self.summary}>"

    def __str__(self) -> str:
        return self.render()

    def render(self, format: str = "text") -> str:
        """As `text`, `json`, `html`, `sarif`, `junit` or `github`."""
        return click.unstyle(render_check(self, choose_format(CHECK_FORMATS, format)))

    def to_json(self) -> str:
        return self.render("json")

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Atomically. Without a format, the extension picks it."""
        refuse_to_replace(path, local_files(self.sitemaps))
        text = self.render(choose_format(CHECK_FORMATS, format, path))
        with atomic_write(path) as stream:
            stream.write(text.encode(errors="backslashreplace") + b"\n")


def check(
    *targets: Target | Iterable[Target],
    ignore: str | Sequence[str] = (),
    severity: Mapping[str, str] | None = None,
    fail_on: str = "error",
    pages: int | str | None = None,
    all_findings: bool = False,
    progress: ProgressCallback | None = None,
    page_progress: PageProgress | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Report:
    """Check the targets and every sitemap that they list.

    What is wrong with a sitemap never raises: it is a finding of the report.
    """
    policy = Policy.of(ignore or (), severity or {}, fail_on, pages, all_findings)
    with Walk(targets, Options.of(options), progress, cancel) as walk:
        return Report.of(audited(walk, policy, page_progress))
