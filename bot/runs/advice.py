"""A run's first advice. The question is whether a rerun would meet the same state."""

from enum import StrEnum
from typing import Literal

from bot.failures.cues import LineKind
from bot.failures.kinds import ErrorKind
from bot.model.diagnosis import Advice
from bot.model.run import Run

# What the failed step was running: the change's own code, a script of the job's, something against a live cluster, or
# the clean-up. Pasted lines may not show it.
Workload = Literal["change", "script", "cluster", "clean-up", "unknown"]


class RunReason(StrEnum):
    """The values of `Advice.reason`."""

    NOTHING_FAILED = "nothing-failed"
    NOT_FINISHED = "not-finished"
    ABORTED = "aborted"
    NOT_ENOUGH_READ = "not-enough-read"
    SIGNATURE = "signature"
    ONLY_CLEAN_UP = "only-clean-up"
    MAY_PASS = "may-pass"
    SAME_STATE = "same-state"
    NOTHING_PASSING = "nothing-passing"
    SAME_CODE = "same-code"
    SAME_ASSERTION = "same-assertion"
    SAME_CRASH = "same-crash"
    CONFLICT = "conflict"
    BAD_CONFIG = "bad-config"
    CANNOT_TELL = "cannot-tell"
    FAILS_IN_CHILDREN = "fails-in-children"
    CLUSTER_EVENT = "cluster-event"
    SAID_FLAKY = "said-flaky"
    SAID_LASTING = "said-lasting"
    SAID_UNRELATED = "said-unrelated"
    # These come from the PR's present state, other runs and Sippy.
    PULL_MERGED = "pull-merged"
    PULL_CLOSED = "pull-closed"
    OLDER_COMMIT = "older-commit"
    RUNNING_AGAIN = "running-again"
    PASSED_SINCE = "passed-since"
    RUN_AGAIN = "run-again"
    NOT_REPLACED = "not-replaced"
    CHANGE_MATCHES = "change-matches"
    MERGED_WITH_IT = "merged-with-it"
    OUTAGE_ENDED = "outage-ended"
    SEEN_ELSEWHERE = "seen-elsewhere"
    JOB_RECOVERED = "job-recovered"
    BROKEN_SINCE = "broken-since"
    COMES_BACK = "comes-back"
    FAILS_OTHERWISE_SINCE = "fails-otherwise-since"
    FIRST_AFTER_A_PASS = "first-after-a-pass"
    FAILED_OTHERWISE_BEFORE = "failed-otherwise-before"
    IN_OTHER_JOBS = "in-other-jobs"
    ONE_OFF = "one-off"
    FAILS_AGAIN = "fails-again"
    BASE_BROKEN = "base-broken"
    BROKEN_FOR_EVERYONE = "broken-for-everyone"
    BROKEN_FOR_LONG = "broken-for-long"
    REPEATS_HERE = "repeats-here"
    REPEATS_EVERYWHERE = "repeats-everywhere"
    FLAKY_OTHERWISE = "flaky-otherwise"
    FAILS_EVERYWHERE = "fails-everywhere"
    RARELY_FAILS = "rarely-fails"
    KNOWN_FLAKE = "known-flake"
    RERUNS_PASS = "reruns-pass"
    RERUNS_FAIL = "reruns-fail"


RERUN_ONCE = Advice("retest", RunReason.CANNOT_TELL)
_NO_COMMENT_RERUNS = ("periodic", "postsubmit", "batch")


def first_advice(
    workload: Workload, line: LineKind | None, kind: ErrorKind | None, has_tests: bool, is_definite: bool
) -> Advice:
    """Whether to rerun, by the run's own error.

    `line` is how the cause's line reports its error, and `kind` what its words say. Only time, the network, capacity or
    a cluster make a rerun differ. An error `is_definite` if it is specific and comes from a tool that needs none of
    those.
    """
    if workload == "clean-up":
        return Advice("retest", RunReason.ONLY_CLEAN_UP)
    if kind and kind.rerun == "may-pass":
        return Advice("retest", RunReason.MAY_PASS)
    if (line == "compile" and not (kind and kind.outside)) or (
        line == "finding" and not kind and workload in ("change", "unknown")
    ):
        return Advice("fix", RunReason.SAME_CODE)
    if workload == "cluster" or (kind and kind.rerun == "unclear"):
        return RERUN_ONCE
    if workload == "change" and has_tests:
        return Advice("fix", RunReason.SAME_ASSERTION)
    if line == "crash" or (kind and kind.name == "crash"):
        return Advice("fix" if workload == "change" else "wait", RunReason.SAME_CRASH)
    if kind or line == "shell":
        return Advice("fix" if workload == "change" and not (kind and kind.outside) else "wait", RunReason.SAME_STATE)
    if workload == "change":
        return Advice("fix", RunReason.SAME_CODE)
    return Advice("wait", RunReason.NOTHING_PASSING) if is_definite else RERUN_ONCE


def can_be_rerun(run: Run | None) -> bool:
    """Whether a comment can rerun it, as it can only a PR's run. A run that is not known is taken for one."""
    return not run or bool(run.pull) or run.type not in _NO_COMMENT_RERUNS


def fitted(advice: Advice, run: Run | None) -> Advice:
    """The advice as it applies to this run.

    A run with no PR has nobody to retest it or to fix it, though its reason still holds.
    """
    return advice if can_be_rerun(run) or advice.action == "wait" else Advice("none", advice.reason)


def command_for(advice: Advice, run: Run | None) -> str | None:
    if run and advice.action == "override" and run.context:
        return override_command(run.context)
    return run.rerun_command if run and advice.action == "retest" else None


def override_command(context: str) -> str:
    return f'/override "{context}"' if " " in context else f"/override {context}"
