"""The one shortener of test names."""

import re

from bot.text.wording import clip

_SUITE = re.compile(r"^openshift-tests(?:-upgrade)?\.")
_TAGS = re.compile(
    r"\[(?:Suite|Skipped|apigroup|Feature|OCPFeatureGate|FeatureGate|Monitor|Jira|Timeout):[^\]]*\]"
    r"|\[(?:It|Serial|Parallel|Disruptive|Slow|Early|Late|Conformance|NodeConformance|LinuxOnly)\]"
)


def short_test_name(name: str, limit: int = 150) -> str:
    """The name without the tags that only schedule or route the test."""
    return clip(_TAGS.sub("", _SUITE.sub("", name)).strip() or name, limit)
