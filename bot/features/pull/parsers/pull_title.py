"""The Jira issues that a PR's title refers to, as the lifecycle plugin reads them."""

import re

from msgspec import Struct

BUG_PROJECTS = ("OCPBUGS", "DFBUGS", "PROJQUAY")
LONGEST_TITLE = 256

_KEY = r"[a-z0-9]++-[0-9]++"
_REFERENCE = re.compile(rf"(?:{_KEY},?\s*+)*(NO-JIRA|NO-ISSUE|UPSTREAM-SYNC|{_KEY}):", re.IGNORECASE | re.ASCII)


class Title(Struct, frozen=True):
    keys: tuple[str, ...] = ()
    no_jira: bool = False
    upstream_sync: bool = False

    @property
    def bugs(self) -> tuple[str, ...]:
        """Only these are validated. Any other key need only exist."""
        return tuple(key for key in self.keys if key.partition("-")[0] in BUG_PROJECTS)

    @property
    def missing(self) -> bool:
        return self == Title()


def parse_title(title: str) -> Title:
    if not (match := _REFERENCE.search(title[:LONGEST_TITLE])):
        return Title()
    last = match[1].upper()
    if last in ("NO-JIRA", "NO-ISSUE", "UPSTREAM-SYNC"):
        return Title(no_jira=last != "UPSTREAM-SYNC", upstream_sync=last == "UPSTREAM-SYNC")
    return Title(tuple(dict.fromkeys(re.findall(_KEY, match[0], re.IGNORECASE))))


def overlooked_bug(title: str) -> str | None:
    """A bug that the title names in a way that the plugin does not see: without the colon, or in lower case."""
    match = re.search(rf"\b(?:{'|'.join(BUG_PROJECTS)})-[0-9]+", title[:LONGEST_TITLE], re.IGNORECASE)
    return match[0].upper() if match and match[0].upper() not in parse_title(title).keys else None
