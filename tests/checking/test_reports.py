import json

import pytest
from lxml import etree

import sitemapkit
from tests.support.xml import entry, index, urlset

S = "https://example.com"
BAD_DATE = "<lastmod>15/10/2026</lastmod>"


@pytest.fixture
def folder(tmp_path):
    """One error on line 4 of `out/a.xml`, and one warning."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sitemap.xml").write_text(index(f"{S}/a.xml"))
    (tmp_path / "out/a.xml").write_text(urlset(f"{S}/1", entry(f"{S}/2", BAD_DATE)))
    return tmp_path / "out"


def test_the_json_has_the_shape_of_the_contract(folder, cli):
    report = json.loads(cli("check", "out", "--format", "json").stdout)
    assert report == json.loads(json.dumps(sitemapkit.check(folder).to_dict()))
    assert report["counts"] == {"sitemaps": 2, "urls": 2, "errors": 1, "warnings": 1, "notes": 0}
    assert (report["verdict"], report["complete"]) == ("fail", True)
    assert report["rules"] == {"invalid-lastmod": 1, "not-in-robots": 1}
    child = {
        "url": f"{S}/a.xml",
        "parent": f"{S}/sitemap.xml",
        "kind": "urlset",
        "status": "read",
        "entries": 2,
    }
    assert child.items() <= report["sitemaps"][1].items()
    finding = {"severity": "error", "sitemap": f"{S}/a.xml", "line": 4, "value": "15/10/2026"}
    assert finding.items() <= report["findings"][0].items()


@pytest.mark.parametrize("fault", [lambda n: entry(f"{S}/{n}", BAD_DATE), lambda n: f"{S}/{n}?a&b"])
def test_counts_are_exact_and_findings_are_the_first_twenty(fault):
    data = urlset(*map(fault, range(44_000))).encode()
    report = sitemapkit.check(data)
    assert report.counts["errors"] == 44_000
    assert [f.line for f in report.findings] == list(range(3, 23))
    assert len(report.render().splitlines()) < 40
    assert len(sitemapkit.check(data, all_findings=True).findings) == 44_000


def test_the_text_stays_short_with_fifty_thousand_children():
    text = sitemapkit.check(index(*(f"{S}/{n}.xml" for n in range(50_000))).encode()).render()
    assert len(text.splitlines()) < 50
    assert text.splitlines()[-1].endswith("50,000 child sitemaps remain to be checked")


def test_sarif_points_at_the_local_file(folder, cli):
    cli("check", "out", "-o", "report.sarif")
    run = json.loads((folder.parent / "report.sarif").read_text())["runs"][0]
    result = run["results"][0]
    assert (
        run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
        == result["ruleId"]
        == "invalid-lastmod"
    )
    location = {"artifactLocation": {"uri": "out/a.xml"}, "region": {"startLine": 4}}
    assert result["locations"] == [{"physicalLocation": location}]


@pytest.mark.parametrize(("fail_on", "failures"), [("error", "1"), ("warning", "2")])
def test_junit_fails_as_the_command_does(folder, fail_on, failures):
    suites = etree.fromstring(sitemapkit.check(folder, fail_on=fail_on).render("junit").encode())
    assert (suites.get("tests"), suites.get("failures")) == ("2", failures)


def test_github_annotations(folder, cli):
    lines = cli("check", "out", "--format", "github").stdout.splitlines()
    assert lines[0].startswith("::error file=out/a.xml,line=4,title=invalid-lastmod::")
    assert [line.partition(" ")[0] for line in lines[1:]] == ["::warning", "FAIL:"]


@pytest.mark.parametrize("format", ["text", "json", "sarif", "junit", "github"])
def test_text_from_a_sitemap_stays_text(format):
    data = f"{S}/a\x1b[2J\x9b\u202e\n".encode(), urlset(f"{S}/b\n::set-env name=A::b").encode()
    text = sitemapkit.check(*data).render(format)
    assert "invalid-url" in text
    assert not any(unsafe in text for unsafe in ("\x1b", "\x9b", "\u202e", "\n::set-env"))


def statuses(report):
    return {line.id: line.status for line in report.checklist}


def test_a_file_checked_alone_never_passes_the_lines_about_its_children():
    found = statuses(sitemapkit.check(index(f"{S}/a.xml").encode()))
    assert [name for name, status in found.items() if status == "passed"] == [
        "root",
        "urls",
        "limits",
        "dates",
    ]
    assert set(found.values()) == {"passed", "not checked"}


def test_an_ignored_rule_does_not_pass_its_line(folder):
    assert statuses(sitemapkit.check(folder))["dates"] == "failed"
    assert statuses(sitemapkit.check(folder, ignore=["invalid-lastmod"]))["dates"] == "not checked"


@pytest.mark.parametrize(
    ("name", "text", "flags", "code"),
    [
        ("other.toml", "", [], 1),
        ("other.toml", "", ["--ignore", "invalid-lastmod"], 0),
        ("other.toml", "", ["--ignore", "invalid-lastmod", "--fail-on", "warning"], 1),
        ("other.toml", "", ["--ignore", "invalid-lastmode"], 2),
        ("other.toml", 'ignore = "invalid-lastmod"', ["--config", "other.toml"], 0),
        ("sitemapkit.toml", 'ignore = ["invalid-lastmod"]', [], 0),
        ("sitemapkit.toml", 'ignore = ["invalid-lastmod"]', ["--no-config"], 1),
        (
            "sitemapkit.toml",
            'fail_on = "warning"\nignore = ["invalid-lastmod"]',
            ["--fail-on", "error"],
            0,
        ),
        ("sitemapkit.toml", "ignor = []", [], 2),
        ("sitemapkit.toml", 'timeout = "long"', [], 2),
        ("sitemapkit.toml", "[[", [], 2),
        ("sitemapkit.toml", "tool = 1", [], 2),
        ("pyproject.toml", '[tool.sitemapkit.severity]\ninvalid-lastmod = "note"', [], 0),
    ],
)
def test_settings_and_exit_codes(folder, cli, name, text, flags, code):
    (folder.parent / name).write_text(text)
    assert cli("check", "out", *flags).returncode == code


def test_http_settings_reach_the_request(site, cli, tmp_path):
    (tmp_path / "sitemapkit.toml").write_text('user-agent = "gate"\n[headers]\nX-Stage = "1"')
    cli("urls", site / "sitemap.xml")
    assert {"user-agent": "gate", "x-stage": "1"}.items() <= site.requests[0].headers.items()
