"""The next step, for each reason."""

from bot.messages.run.cause import filled
from bot.model.diagnosis import Action
from bot.model.run import Run
from bot.runs.advice import RunReason, can_be_rerun
from bot.runs.records import RunCause, RunDiagnosis
from bot.text.wording import sentence

_REASONS = {
    RunReason.NOTHING_FAILED: "",
    RunReason.NOT_FINISHED: "Ask again when it has.",
    RunReason.ABORTED: "Failures in an aborted run mean nothing. Look for the newer run.",
    RunReason.ONLY_CLEAN_UP: "Only the clean-up failed, so a rerun will probably pass.",
    RunReason.NOTHING_PASSING: "Nothing in this error suggests a passing fault, so fix it before any rerun.",
    RunReason.SAME_CODE: "Fix the quoted line. A rerun will fail the same way.",
    RunReason.SAME_ASSERTION: "Run the test locally and fix it. A unit test fails alike on every run.",
    RunReason.SAME_CRASH: "A rerun will probably crash the same way. Look for a recent change to that code.",
    RunReason.CONFLICT: "Rebase the PR.",
    RunReason.BAD_CONFIG: "Fix the job's configuration in openshift/release. A rerun cannot pass before then.",
    RunReason.CANNOT_TELL: "Rerun once. A second failure with the same error is not a flake.",
    RunReason.FAILS_IN_CHILDREN: "That is too many runs for a flake, so file a bug for the test's owner.",
    RunReason.SAID_FLAKY: "The report says that it comes and goes, so a rerun will probably pass.",
    RunReason.SAID_LASTING: "The report says that it keeps failing, so a rerun will not help until it is fixed.",
    RunReason.SAID_UNRELATED: "The report says that it is unrelated to the change, so one rerun is worth it.",
    RunReason.PULL_MERGED: "The PR is merged, so there is nothing to rerun.",
    RunReason.PULL_CLOSED: "The PR is closed, so there is nothing to rerun.",
    RunReason.OLDER_COMMIT: "This run tested an older commit. Go by the runs of {commit}.",
    RunReason.RUNNING_AGAIN: "The job is already running again on this PR. Go by that run.",
    RunReason.PASSED_SINCE: "The job has passed since on this PR. Go by that run.",
    RunReason.RUN_AGAIN: "The job has run again on this PR. Go by that run.",
    RunReason.NOT_REPLACED: "No newer run has replaced it, so it needs a rerun.",
    RunReason.CHANGE_MATCHES: "Fix the change. A rerun will fail the same way.",
    RunReason.MERGED_WITH_IT: "The PR has merged with this failure. Fix it in a new PR, or revert it.",
    RunReason.OUTAGE_ENDED: "It is not your change, and later runs have passed, so a rerun probably will.",
    RunReason.SEEN_ELSEWHERE: "It is probably not your change, so one rerun is worth it.",
    RunReason.JOB_RECOVERED: "Nothing to do: the job has passed since.",
    RunReason.BROKEN_SINCE: 'It is not a flake, so file a bug. Ask for "compare" to see what changed.',
    RunReason.COMES_BACK: "It keeps coming back, so find or file its bug.",
    RunReason.FAILS_OTHERWISE_SINCE: "The job has failed since with other errors, so go by its newest run.",
    RunReason.FIRST_AFTER_A_PASS: 'It is new, since the run before passed. Ask for "compare" to see what changed.',
    RunReason.ONE_OFF: "Nothing to fix in the job: this fault is CI's, and the run before passed.",
    RunReason.IN_OTHER_JOBS: 'Other jobs have it too, so look at what they share: ask for "search".',
    RunReason.FAILED_OTHERWISE_BEFORE: 'The job was failing already. Ask for its "history" to rank the causes.',
    RunReason.FAILS_AGAIN: 'The job keeps failing. Ask for its "history" to rank the causes.',
    RunReason.BASE_BROKEN: "It is probably not your change. Check whether the base branch is broken.",
    RunReason.BROKEN_FOR_EVERYONE: "It is not your change, but a rerun will fail too. Wait until it passes elsewhere.",
    RunReason.BROKEN_FOR_LONG: (
        "It is broken for everyone. An approver can override it, once the failure has a bug and an owner."
    ),
    RunReason.REPEATS_HERE: "Stop rerunning: it keeps failing on this PR, so the change is the likely cause.",
    RunReason.REPEATS_EVERYWHERE: "Stop rerunning. The cause is probably outside your change: find or file its bug.",
    RunReason.FLAKY_OTHERWISE: "The test is flaky, but not with this error, so check your change before any rerun.",
    RunReason.FAILS_EVERYWHERE: "The test fails almost everywhere, so a rerun will probably fail too.",
    RunReason.RARELY_FAILS: "The test rarely fails elsewhere, so check your change before any rerun.",
    RunReason.RERUNS_PASS: "Reruns after this error usually pass, so one is worth it.",
    RunReason.RERUNS_FAIL: "It is not your change, but reruns after this error seldom pass. Wait for a fix.",
    RunReason.KNOWN_FLAKE: "It is a known flake, so a rerun will probably pass.",
}
# By the kind of error, for MAY_PASS and SAME_STATE.
_KINDS = {
    "throttled": "Throttling passes",
    "no-node-fits": "Nodes come free",
    "no-capacity": "Capacity comes back",
    "name-lookup": "A failed name lookup usually passes",
    "connection": "A lost connection usually passes",
    "server-error": "A service's own error usually passes",
    "remote-cache": "The cache's faults usually pass",
    "download": "A failed download usually passes",
    "no-lease": "Accounts come free",
    "race": "It lost a race",
    "quota": "until the account's owners free or raise the quota",
    "permission": "until the credentials or their permissions are put right",
    "retired": "until the job stops using that address",
    "file-permission": "until the path or its permissions are put right",
    "missing": "until what is missing is supplied",
    "undefined": "until what is missing is supplied",
    "invalid": "until that input is corrected",
}
_BY_ACTION: dict[Action, str] = {
    "retest": "A rerun will probably pass.",
    "wait": "A rerun will probably fail until this is fixed outside the change.",
    "fix": "A rerun will fail the same way until the change is fixed.",
    "override": "The job is broken for everyone. An approver can override it.",
    "none": "",
}
_TOO_LITTLE = {
    RunCause.LOG_CUT: "Look further up the log for the first step that failed.",
    RunCause.NO_LOG: "Open the run's page and check the state of its pod.",
    RunCause.NOT_A_RUN: "Give the folder named after the run's number, or one file.",
    RunCause.NO_TESTS: "Give the run's Prow link to learn which step failed.",
}
_NEXT_RUN_PASSES = "Nothing to fix unless the job's next run fails the same way."
_NEXT_RUN_TELLS = "If the job's next run fails the same way, it is not a flake: file a bug."
_BATCH = "Tide retries a failed batch by itself."
_OPTIONAL = "This job is optional and does not block the merge."


def next_step(found: RunDiagnosis, run: Run | None, commit: str = "", cluster_step: str = "") -> str:
    """What the reader should do about the run.

    `commit` is the PR's newest, and `cluster_step` what the cluster's conclusion advises.
    """
    advice = found.diagnosis.advice
    if advice.action == "retest" and run and not can_be_rerun(run):
        if run.type == "batch":
            return _BATCH
        return (
            _NEXT_RUN_TELLS
            if advice.reason in (RunReason.CANNOT_TELL, RunReason.CLUSTER_EVENT)
            else _for_periodic(found)
        )
    words = sentence(cluster_step) if advice.reason == RunReason.CLUSTER_EVENT else _words(found, commit)
    return f"{words} {_OPTIONAL}" if run and run.optional and advice.action != "none" else words


def _for_periodic(found: RunDiagnosis) -> str:
    is_outside = found.diagnosis.category == "infrastructure" or found.diagnosis.advice.reason != RunReason.SIGNATURE
    return _NEXT_RUN_PASSES if is_outside else _NEXT_RUN_TELLS


def _words(found: RunDiagnosis, commit: str) -> str:
    advice, match = found.diagnosis.advice, found.match
    own_step = filled(match.signature.next_step, match) if match else ""
    if advice.reason == RunReason.SIGNATURE:
        return own_step or _BY_ACTION[advice.action]
    if own_step and advice.reason in (
        RunReason.CANNOT_TELL,
        RunReason.MAY_PASS,
        RunReason.SAME_STATE,
        RunReason.SAME_CODE,
    ):
        return own_step
    if advice.reason == RunReason.MAY_PASS:
        return f"{_KINDS[found.error_kind]}, so a rerun is worth it."
    if advice.reason == RunReason.SAME_STATE:
        will = "will probably" if found.diagnosis.confidence == "unknown" else "will"
        return f"A rerun {will} stop at the same line {_KINDS.get(found.error_kind, 'until the script is fixed')}."
    if advice.reason == RunReason.NOT_ENOUGH_READ:
        return _TOO_LITTLE[RunCause(found.diagnosis.cause.kind)]
    return _REASONS[RunReason(advice.reason)].format(commit=commit[:7])
