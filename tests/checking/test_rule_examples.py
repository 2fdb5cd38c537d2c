import pytest

import sitemapkit
from sitemapkit.audit.examples import SITE
from tests.support.server import Reply

RULES = sitemapkit.rules()


def checked(example, site, folder):
    if example.target.startswith(SITE):
        for path, file in example.files.items():
            site[path] = Reply(file.content(), file.status, dict(file.headers))
        return sitemapkit.check(
            example.target, url_map={SITE: site.url}, retries=0, **example.options
        )
    for path, file in example.files.items():
        (folder / path[1:]).write_bytes(file.content())
    return sitemapkit.check(folder / example.target, **example.options)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_the_bad_example_gives_one_finding_of_its_rule_and_no_other_error(rule, site, tmp_path):
    report = checked(rule.bad, site, tmp_path)
    assert report.rules.get(rule.id) == 1, report.render()
    assert report.counts["errors"] == (rule.severity == "error"), report.render()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_the_good_example_passes(rule, site, tmp_path):
    report = checked(rule.good, site, tmp_path)
    assert rule.id not in report.rules, report.render()
    assert report.ok, report.render()
