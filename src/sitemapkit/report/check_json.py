"""A check as JSON, with one line for each file and each finding."""

import json
import re

from sitemapkit.audit.outcome import Outcome

# Legal in JSON, but a terminal would act on them.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def render(outcome: Outcome) -> str:
    encode = json.JSONEncoder().encode
    findings = outcome.to_polars().write_ndjson()
    if not findings.isascii() or "\x7f" in findings:
        findings = _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", findings)
    members = [
        f'"{key}": ' + (_array([*map(encode, value)]) if isinstance(value, list) else encode(value))
        for key, value in outcome.overview().items()
    ]
    members.append('"findings": ' + _array(findings.split("\n")[:-1]))
    return "{\n " + ",\n ".join(members) + "\n}"


def _array(items: list[str]) -> str:
    return "[\n  " + ",\n  ".join(items) + "\n ]" if items else "[]"
