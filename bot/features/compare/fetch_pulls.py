"""The PRs between two runs' payloads and base commits, and those of them that match the failure."""

import re
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from bot.changes.fetch import read_change, read_changes
from bot.changes.matching import Change, FailureText, match_changes, to_blame
from bot.clients.access import may_show
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.compare.records import PullsBetween, RunDifference
from bot.formats.links import find_payloads
from bot.formats.payload_names import tag_order
from bot.formats.tested_code import TestedCode
from bot.model.errors import Denied, Unread, Unreadable
from bot.model.privacy import TextOrigin
from bot.text.masking import mask

MOST_SUSPECTS = 3

_MERGE = re.compile(r"Merge pull request #(\d{1,9}) from \S+\s*(.*)")
_SQUASH = re.compile(r"(.*) \(#(\d{1,9})\)$", re.MULTILINE)


def with_pulls(found: RunDifference, sources: Sources) -> RunDifference:
    if sources.offline:
        return found
    ours, theirs = found.run.tested, found.other.tested
    reads: dict[str, Callable[[], PullsBetween | None]] = {
        "The PRs between the payloads": partial(_between_payloads, ours.payload, theirs.payload, sources),
        "The PRs between the base commits": partial(_between_bases, ours, theirs, sources),
    }
    results = dict(zip(reads, in_parallel(lambda read: read(), reads.values()), strict=True))
    between = tuple(one for one in results.values() if isinstance(one, PullsBetween))
    unread = tuple(Unread.because(name, one) for name, one in results.items() if isinstance(one, Unreadable))
    found = replace(found, between=between, unread=unread)
    return _with_suspects(found, sources) if found.run.diagnosed.found.has_failed and found.new_errors else found


def _with_suspects(found: RunDifference, sources: Sources) -> RunDifference:
    diagnosed, pull = found.run.diagnosed, found.run.tested.pull
    # No PR empties a pool of accounts or evicts a pod.
    if diagnosed.found.diagnosis.category == "infrastructure":
        return found
    failure = FailureText([diagnosed.found.failure], diagnosed.excerpt, [diagnosed.run.job])
    merged = [change for one in found.between if not one.is_reversed for change in one.pulls]
    changes, unread = read_changes(merged, [failure], sources) if merged else ([], [])
    if pull and pull != found.other.tested.pull:
        try:
            changes.append(read_change(pull.name, sources, pull.sha))
        except Unreadable as error:
            unread.append(Unread.because(pull.name, error))
    matches = match_changes(failure, changes)
    suspects, is_blamed = tuple(matches[:MOST_SUSPECTS]), to_blame(matches) is not None
    return replace(found, suspects=suspects, is_blamed=is_blamed, unread=(*found.unread, *unread))


def _between_payloads(ours: str, theirs: str, sources: Sources) -> PullsBetween | None:
    streams = [link.stream for tag in (ours, theirs) for link in find_payloads(tag)]
    if ours == theirs or len(streams) != 2 or streams[0] != streams[1] or not sources.policy.uses_release_controller:
        return None
    older, newer = sorted((ours, theirs), key=tag_order)
    [log] = sources.releases.changelogs(streams[0], [(older, newer)])
    if isinstance(log, Unreadable):
        raise log
    pulls = tuple(Change(pull.name, mask(pull.title), pull.images) for pull in log.pulls)
    url = f"{sources.releases.url(streams[0])}/changelog?from={older}&to={newer}"
    return PullsBetween("payload", pulls, url, is_reversed=ours == older)


def _between_bases(ours: TestedCode, theirs: TestedCode, sources: Sources) -> PullsBetween | None:
    if not ours.base_sha or (ours.repo, ours.branch) != (theirs.repo, theirs.branch):
        return None
    if ours.base_sha.startswith(theirs.base_sha) or theirs.base_sha.startswith(ours.base_sha):
        return None
    if not may_show([TextOrigin("repository", ours.repo)], sources):
        raise Denied("the repository is private")
    org, _, repo = ours.repo.partition("/")
    older, newer = theirs.base_sha, ours.base_sha
    added = sources.github.commits_between(org, repo, older, newer)
    if is_reversed := not added.total_commits:
        older, newer = newer, older
        added = sources.github.commits_between(org, repo, older, newer)
    pulls = {}
    for message in (commit.commit.message for commit in added.commits):
        if merge := _MERGE.match(message):
            pulls[merge[1]] = merge[2]
        elif squash := _SQUASH.match(message):
            pulls[squash[2]] = squash[1]
    changes = tuple(Change(f"{ours.repo}#{number}", mask(title)) for number, title in pulls.items())
    url = f"https://github.com/{ours.repo}/compare/{older}...{newer}"
    return PullsBetween("base", changes, url, is_reversed, added.total_commits <= len(added.commits))
