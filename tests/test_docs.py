"""`console` and `python` blocks are run in a copy of examples/. Other commands are parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from scripts import reference
from sitemapkit.cli.app import app

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_current(name):
    written = (reference.DOCS / name).read_text("utf-8")
    assert written == reference.PAGES[name](), "Run: python -m scripts.reference"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "console", "python")],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(*command):
        environment = {**os.environ, "PATH": path}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"

    for language, code in blocks(page, "console", "python"):
        if language == "python":
            run(sys.executable, "-c", code)
        for line in (
            re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.MULTILINE) if language == "console" else ()
        ):
            run("bash", "-o", "pipefail", "-c", line)


def test_commands_that_need_a_live_site_use_real_options():
    lines = [
        line
        for page in PAGES
        for _, code in blocks(page, "sh", "yaml")
        for line in re.findall(r"(?:^|\s)sitemapkit ([a-z][^|;&>#\n]*)", code.replace("\\\n", " "))
    ]
    assert len(lines) > 10
    for line in lines:
        name, *arguments = shlex.split(line)
        command = app.get_command(click.Context(app), name)
        assert command, line
        command.make_parser(click.Context(command)).parse_args(arguments)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_readme_shows_what_the_broken_example_really_gives(cli):
    (_, shown), *_ = blocks(ROOT / "README.md", "text")
    printed = cli("check", ROOT / "examples/broken").stdout.splitlines()
    assert [line for line in shown.splitlines() if line not in [*printed, "…"]] == []


def test_the_settings_example_is_accepted(cli, tmp_path):
    ((_, settings),) = blocks(ROOT / "docs/settings.md", "toml")
    (tmp_path / "sitemapkit.toml").write_text(settings)
    assert cli("check", ROOT / "examples/site").stdout.rstrip().endswith("5 pages checked")
