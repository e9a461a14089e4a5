"""Which known issue applies, how a failure stands to its fix, and what that does to the advice."""

import re
from collections.abc import Iterable, Sequence

from bot.changes.words import is_rare
from bot.failures.fingerprint import fingerprint
from bot.failures.innermost import innermost
from bot.formats.jira_issue import JiraIssue
from bot.formats.links import find_payloads
from bot.index.known.records import KnownBug, KnownIssue, Recalled
from bot.model.diagnosis import Advice
from bot.model.failure import Failure
from bot.runs.advice import RunReason

DAY = 86_400
QUIET_SECONDS = 30 * DAY
# A fixed bug's failure is expected to be quiet, so its return is watched for longer.
WATCH_SECONDS = 90 * DAY
MOST_SEARCH_WORDS = 6

# OpenShift's 4.x and 5.x, with the word before it. An add-on's branch, such as oadp-1.5 or logging-5.9, has its own.
_RELEASE = re.compile(r"(?:(?<![a-z])(?P<word>[a-z]{1,40})-?)?(?<![\d.])(?P<major>[45])\.(?P<minor>\d{1,2})(?!\d)")
_BEFORE_A_RELEASE = (None, "release", "nightly", "ci", "stable", "ocp", "okd", "scos", "openshift", "main", "master")
_BACKPORT = re.compile(r"\[(?:release-)?(\d{1,2}\.\d{1,2})(?:\.z)?\]")
_STATED_VERSION = re.compile(r"(?i)version-release number[^\d]{0,120}?(\d{1,2}\.\d{1,2})")
_WORD = re.compile(r"\b[a-z]{3,}\b")
# Advice to fix for these reasons rests on this PR's own runs, which outweigh a bug with the same error.
_OWN_FAULT = (RunReason.CONFLICT, RunReason.REPEATS_HERE)
# These reasons say that the test usually passes.
_USUALLY_PASSES = (RunReason.RARELY_FAILS, RunReason.FLAKY_OTHERWISE)


def release_in(text: str) -> str:
    """The newest OpenShift release that a job's or a version's name holds, such as `4.21`.

    An add-on's job says `ocp-4.21` to tell the cluster's version from its own.
    """
    named = [m for m in _RELEASE.finditer(text.lower()) if m["major"] == "4" or m["word"] in _BEFORE_A_RELEASE]
    clusters = [m for m in named if m["word"] == "ocp" and not m.string[: m.start()].endswith("from-")]
    found = [(int(m["major"]), int(m["minor"])) for m in clusters or named]
    return "{}.{}".format(*max(found)) if found else ""


def has_lapsed(issue: KnownIssue, now: float) -> bool:
    """A fixed bug's entry no longer explains a failure, but is kept to notice its return."""
    if issue.bug.fixed_at:
        return now - max(issue.seen_at, issue.bug.fixed_at) > WATCH_SECONDS
    return issue.bug.closed or now - issue.seen_at > QUIET_SECONDS


def may_be_shown(issue: KnownIssue, now: float) -> bool:
    """What was learned from a bug waits until Jira has shown that bug to be public."""
    return not (issue.bug.hidden or has_lapsed(issue, now) or (issue.is_guess and not issue.bug.status))


def release_of_bug(issue: JiraIssue) -> str:
    """The one that its fix is for, or else the one that it was found in."""
    named = (issue.target_versions, issue.fix_versions, _BACKPORT.findall(issue.summary), issue.affects_versions)
    release = next(filter(None, (release_in(" ".join(versions)) for versions in named)), "")
    if release or issue.clone_of:  # a clone's description is about its original's release
        return release
    stated = _STATED_VERSION.search(issue.description)
    return release_in(" ".join([stated[1]] if stated else [tag.stream for tag in find_payloads(issue.description)]))


def age_of(bug: KnownBug) -> tuple[float, int, str]:
    """Sorts the oldest first. A bug whose age has not been read yet was stored by an earlier release, and so is old."""
    return bug.created, len(bug.key), bug.key


def may_duplicate(bug: KnownBug, other: KnownBug) -> bool:
    """Whether a bug would duplicate another with its failure. Each release has a bug of its own, and so do clones."""
    is_same_release = not (bug.release and other.release) or bug.release == other.release
    is_backport = other.clone_of and (other.release != bug.release or not bug.release)
    return age_of(other) < age_of(bug) and is_same_release and not (bug.clone_of or is_backport)


def is_same_report(other: KnownBug, filed_at: float) -> bool:
    """Whether a bug filed at this time repeats another, and is not its failure's return after the fix."""
    return not other.fixed_at or other.fixed_at > filed_at


def best_of(issues: Iterable[KnownIssue], release: str) -> KnownIssue | None:
    """The canonical entry for a failure in a release: its clone, a person's entry, or else the oldest open bug's."""

    def rank(issue: KnownIssue) -> tuple[object, ...]:
        bug = issue.bug
        is_elsewhere = bool(release and bug.release) and release != bug.release
        age = age_of(bug) if issue.is_guess else (-issue.added_at, 0, "")
        return (
            bug.closed,
            not (bug.clone_of and bug.release == release),
            issue.is_guess,
            is_elsewhere,
            not bug.is_open,
            age,
        )

    fitting = (one for one in issues if not (one.is_guess and one.bug.clone_of) or one.bug.release == release != "")
    return min(fitting, key=rank, default=None)


def recalled(issue: KnownIssue, failed_at: float | None, job: str) -> Recalled:
    bug = issue.bug
    if not bug.fixed_at:
        return Recalled(issue, "open", failed_at)
    if bug.releases and release_in(job) not in ("", *bug.releases):
        return Recalled(issue, "other-release", failed_at)
    if failed_at is None:
        return Recalled(issue, "fixed")
    return Recalled(issue, "after-fix" if failed_at > bug.fixed_at else "before-fix", failed_at)


def advice_given(found: Recalled, advice: Advice, pull: str, explains_all: bool) -> Advice:
    """`pull` is the PR that failed. A bug that was first seen on that very PR does not clear it."""
    is_own = advice.reason in _OWN_FAULT or (pull and pull == found.issue.seen.pull)
    if not explains_all or advice.action == "none" or (advice.action == "fix" and is_own):
        return advice
    if found.standing == "before-fix":
        return Advice("retest", RunReason.SEEN_ELSEWHERE)
    if found.standing == "open" and advice.action == "fix":
        if advice.reason in _USUALLY_PASSES:
            return Advice("retest", RunReason.SEEN_ELSEWHERE)
        return Advice("wait", RunReason.BASE_BROKEN)
    return advice


def search_words(failure: Failure) -> tuple[str, ...]:
    """The rarest words of the error's innermost cause, which another report of it would hold too."""
    cause = innermost(failure.error)
    words = list(dict.fromkeys(_WORD.findall(fingerprint(failure.error[cause.start : cause.end]))))
    rarest = sorted(words, key=lambda word: (not is_rare(word), -len(word)))[:MOST_SEARCH_WORDS]
    return tuple(word for word in words if word in rarest) if cause.is_specific and len(words) > 1 else ()


def holds_words(text: str, words: Sequence[str]) -> bool:
    """Whether one line has them all. Jira's search is content with finding each anywhere, in any form."""
    return any(set(words) <= set(_WORD.findall(line)) for line in text.lower().splitlines())
