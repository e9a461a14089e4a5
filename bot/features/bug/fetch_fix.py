"""Follows a bug's PRs, or one that someone asks about, from their merge into a payload."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.clients.access import may_show
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.bug.messages import problems
from bot.formats.clock import iso_time
from bot.formats.github import PullRequest
from bot.formats.links import PullLink, parse_link
from bot.formats.releases import cut_at
from bot.index.known.matching import release_in
from bot.model.bug import BugFields, BugFix
from bot.model.errors import Denied, Missing, Unavailable, Unread, Unreadable
from bot.model.privacy import TextOrigin
from bot.payloads.landing import find_landing
from bot.payloads.records import Landing
from bot.statistics.shared_runs import DAY

MOST_PULLS = 6


class FixPull(NamedTuple):
    name: str
    pull: PullRequest

    @property
    def merged_at(self) -> float:
        return iso_time(self.pull.merged_at) or 0

    @property
    def url(self) -> str:
        return f"https://github.com/{self.name.replace('#', '/pull/')}"


def read_pull(link: PullLink, sources: Sources) -> FixPull:
    """Raises Denied if the audience may not see its repository."""
    pull = sources.github.pull(link.org, link.repo, link.number)
    if not may_show([TextOrigin("repository", pull.base.repo.full_name)], sources):
        raise Denied(problems.private_repository(f"{link.org}/{link.repo}"))
    return FixPull(f"{pull.base.repo.full_name}#{link.number}", pull)


def landing_of(merged: FixPull, release: str, sources: Sources) -> Landing:
    """`release` counts for a PR on the main branch, which is otherwise taken to feed the release in development."""
    sippy = sources.sippy if sources.policy.uses_sippy else None
    release = release_in(merged.pull.base.ref) or release or next(iter(sources.sippy.releases()), "")
    if not release:
        raise Missing(problems.NO_RELEASE)
    return find_landing(merged.name, merged.merged_at, release, sources.releases, sippy)


def find_fix(
    fields: BugFields, marked_at: float | None, in_payloads: bool, sources: Sources
) -> tuple[BugFix | None, list[Unread]]:
    """`marked_at` is when the bug was set to a fixed status. Its jobs test `in_payloads`, or else a branch's head.

    While one of its PRs is open, the fix is not whole. Raises Unavailable if GitHub is down.
    """
    links = [link for url in fields.pulls if isinstance(link := parse_link(url), PullLink)][-MOST_PULLS:]
    read = in_parallel(lambda link: read_pull(link, sources), links)
    if outage := next((error for error in read if isinstance(error, Unavailable)), None):
        raise outage
    pulls = [one for one in read if isinstance(one, FixPull)]
    if not marked_at and (waiting := next((one for one in pulls if one.pull.state == "open"), None)):
        return BugFix(pull=waiting.name, url=waiting.url), []
    merged = max((one for one in pulls if one.merged_at > fields.reopened_at), key=lambda p: p.merged_at, default=None)
    if not merged:
        return (BugFix(live_at=marked_at) if marked_at else None), []
    fix, earlier = BugFix(pull=merged.name, url=merged.url, merged_at=merged.merged_at), fields.earlier
    if earlier and earlier.fix and earlier.fix.pull == fix.pull:
        fix = replace(fix, payload=earlier.fix.payload)
    fix, unread, is_awaited = _with_payload(fix, merged, fields.release, sources)
    if not in_payloads:
        return replace(fix, live_at=fix.merged_at), unread
    marked_at = marked_at if marked_at and marked_at > fix.merged_at else 0
    # With no word of a payload, a day is allowed for one to be built.
    return replace(fix, live_at=cut_at(fix.payload) or marked_at or (0 if is_awaited else fix.merged_at + DAY)), unread


def _with_payload(fix: BugFix, merged: FixPull, release: str, sources: Sources) -> tuple[BugFix, list[Unread], bool]:
    """Also says whether a payload with it is still to come."""
    if fix.payload or not sources.policy.uses_release_controller:
        return fix, [], False
    try:
        landing = landing_of(merged, release, sources)
    except Unavailable as error:
        return fix, [Unread.because(problems.PAYLOADS, error)], True
    except Unreadable:
        return fix, [], False
    return replace(fix, payload=landing.tag), [], landing.is_awaited
