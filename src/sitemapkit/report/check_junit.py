"""A check as JUnit XML: a test case for each file, which fails as the command would."""

from collections import defaultdict

from lxml import etree

from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.outcome import Outcome
from sitemapkit.report.check_text import describe
from sitemapkit.wording import printable


def render(outcome: Outcome) -> str:
    failing, passing = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for finding in outcome.findings:
        place = f" (line {finding.line})" if finding.line else ""
        lines = failing if outcome.policy.fails_on(finding.rule) else passing
        lines[finding.sitemap].append(
            f"{finding.severity} {finding.rule}{place}: {describe(finding)}"
        )
    failed_rules = defaultdict[int, dict[str, int]](dict)
    for (rule, file), count in outcome.tallies.items():
        if outcome.policy.fails_on(rule):
            failed_rules[file][rule] = count
    suite = etree.Element("testsuite", name="sitemapkit", tests=str(len(outcome.sitemaps)))
    for sitemap in outcome.sitemaps:
        case = etree.SubElement(suite, "testcase", classname="sitemap", name=printable(sitemap.url))
        if rules := failed_rules.get(sitemap.number):
            message = ", ".join(f"{rule} ({count:,})" for rule, count in rules.items())
            fixes = (f"Fix for {rule}: {RULES[rule].fix}" for rule in rules)
            failure = etree.SubElement(case, "failure", message=message)
            failure.text = "\n".join([*failing[sitemap.url], *fixes])
        elif sitemap.status != "read":
            kind = "skipped" if sitemap.complete else "error"
            etree.SubElement(case, kind, message=printable(f"{sitemap.status}: {sitemap.cause}"))
        if sitemap.url in passing:
            etree.SubElement(case, "system-out").text = "\n".join(passing[sitemap.url])
    for total, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{kind}"))))
    suites = etree.Element("testsuites", {k: v for k, v in suite.items() if k != "skipped"})
    suites.append(suite)
    body = etree.tostring(suites, encoding="unicode", pretty_print=True).rstrip()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'
