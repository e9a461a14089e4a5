"""Which known issue applies, how a failure stands to its fix, and what that does to the advice."""

import re
from collections.abc import Iterable, Sequence

from bot.failures.fingerprint import fingerprint
from bot.failures.innermost import innermost
from bot.failures.key import failure_key
from bot.index.known.records import KnownIssue, Recalled
from bot.model.diagnosis import Advice, Diagnosis
from bot.model.failure import Failure
from bot.runs.advice import RunReason

DAY = 86_400
QUIET_SECONDS = 30 * DAY
# A fixed bug's failure is expected to be quiet, so its return is watched for longer.
WATCH_SECONDS = 90 * DAY
MOST_SEARCH_WORDS = 8

# OpenShift's 4.x and 5.x, with the word before it. An add-on's branch, such as oadp-1.5 or logging-5.9, has its own.
_RELEASE = re.compile(r"(?:(?<![a-z])(?P<word>[a-z]{1,40})-?)?(?<![\d.])(?P<major>[45])\.(?P<minor>\d{1,2})(?!\d)")
_BEFORE_A_RELEASE = (None, "release", "nightly", "ci", "stable", "ocp", "okd", "scos", "openshift", "main", "master")
_WORD = re.compile(r"[a-z]{3,}")
# Advice to fix for these reasons rests on this PR's own runs, which outweigh a bug with the same error.
_OWN_FAULT = (RunReason.CONFLICT, RunReason.REPEATS_HERE)
# These reasons say that the test usually passes.
_USUALLY_PASSES = (RunReason.RARELY_FAILS, RunReason.FLAKY_OTHERWISE)
# A run that failed like this says little about the bug that links to it.
_INCIDENTAL = ("infrastructure", "timeout", "aborted")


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


def best_of(issues: Iterable[KnownIssue]) -> KnownIssue | None:
    return min(issues, key=lambda issue: (issue.bug.closed, issue.is_guess, -issue.added_at), default=None)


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


def failure_of_bug(own: Diagnosis, linked: Sequence[Diagnosis], from_run: bool) -> Failure | None:
    """The failure that a bug is about: its verdict's, or else the one that its test met in every linked run."""
    if own.confidence == "unknown" or (from_run and own.category in _INCIDENTAL):
        return None
    if failure_key(own.cause.failure):
        return own.cause.failure
    tests = set(own.cause.failure.tests)
    met = {failure_key(failure): failure for run in linked for failure in run.failures if tests & set(failure.tests)}
    return next(iter(met.values())) if len(met) == 1 and "" not in met else None


def search_words(failure: Failure) -> tuple[str, ...]:
    """Plain words of the error's innermost cause that another report of it would hold too."""
    cause = innermost(failure.error)
    words = tuple(dict.fromkeys(_WORD.findall(fingerprint(failure.error[cause.start : cause.end]))))
    return words[:MOST_SEARCH_WORDS] if cause.is_specific and len(words) > 1 else ()


def holds_words(text: str, words: Sequence[str]) -> bool:
    """Whether one line has them all. Jira's search is content with finding each anywhere, in any form."""
    return any(set(words) <= set(_WORD.findall(line)) for line in text.lower().splitlines())
