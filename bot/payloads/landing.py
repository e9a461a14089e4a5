"""Which payload first had a PR."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from bot.clients.sippy import where
from bot.formats.releases import TESTED, StreamTag, cut_at
from bot.model.errors import Unreadable
from bot.payloads.records import Landing

if TYPE_CHECKING:
    from bot.clients.releases import Releases
    from bot.clients.sippy import Sippy

# A merged PR is built within hours. One that so many payloads lack is of a repository that they are not made from.
MOST_PAYLOADS = 8
AT_ONCE = 4
# Sippy lists a PR under the release of the jobs that ran on it, and files all presubmits under this one.
PRESUBMITS = "Presubmits"


class _ListedPull(Struct):
    first_nightly_payload: str | None = None


def find_landing(pull: str, merged_at: float, release: str, releases: "Releases", sippy: "Sippy | None") -> Landing:
    """In the release's nightlies. `pull` is `org/repo#number`. Sippy remembers pruned payloads."""
    stream = f"{release}.0-0.nightly"
    tags = [tag for tag in reversed(releases.tags(stream)) if tag.phase in TESTED]
    before = [tag for tag in tags if (cut_at(tag.name) or 0) <= merged_at]
    later = tags[len(before) :]
    if not before:
        first = _first_in_sippy(pull, release, sippy) if sippy else ""
        return _found(stream, first, tags) if first else Landing(stream, is_pruned=bool(tags), is_awaited=not tags)
    steps = list(pairwise(tag.name for tag in (before[-1], *later[:MOST_PAYLOADS])))
    for start in range(0, len(steps), AT_ONCE):
        some = steps[start : start + AT_ONCE]
        for (_, tag), log in zip(some, releases.changelogs(stream, some), strict=True):
            if isinstance(log, Unreadable):
                raise log
            if any(added.name.lower() == pull.lower() for added in log.pulls):
                return _found(stream, tag, tags)
    return Landing(stream, checked=len(steps), is_awaited=len(steps) < MOST_PAYLOADS)


def _found(stream: str, first: str, tags: list[StreamTag]) -> Landing:
    onward = [tag for tag in tags if tag.name >= first]
    if not onward or onward[0].name != first:
        return Landing(stream, first)
    accepted = next((tag.name for tag in onward if tag.phase == "Accepted"), "")
    return Landing(stream, first, onward[0].phase, accepted)


def _first_in_sippy(pull: str, release: str, sippy: "Sippy") -> str:
    shape: Any = list[_ListedPull] | None
    asked = {"release": PRESUBMITS, "filter": where(link=f"https://github.com/{pull.replace('#', '/pull/')}")}
    try:
        rows = sippy.get("/pull_requests", shape, asked) or []
    except Unreadable:
        return ""
    tags = (row.first_nightly_payload or "" for row in rows)
    return next((tag for tag in tags if tag.startswith(f"{release}.") and cut_at(tag)), "")
