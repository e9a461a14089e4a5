"""The payload that a run tested, as its ci-operator log names it."""

import re

# An upgrade also resolves the release "initial", from which it starts.
_LATEST = re.compile(
    r"(?:Resolved release|provided pull-spec for release) (?:\w{1,20}-)?latest (?:to |\()"
    r"\S{1,200}?:(\d{1,2}\.\d{1,3}\.0-0\.[a-z0-9-]{1,40}-\d{4}-\d\d-\d\d-\d{6})\b"
)


def payload_in_log(log: str) -> str:
    return found[1] if (found := _LATEST.search(log)) else ""
