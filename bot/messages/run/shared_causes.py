"""Words a cause that several runs share: what it is, how far it has spread, and what an approver needs."""

from collections.abc import Sequence
from typing import Any

from bot.failures.sentences import cause_words
from bot.index.records import Reruns
from bot.index.standing import SharedCause
from bot.messages.coverage import moment
from bot.messages.run import listed_causes
from bot.messages.run.cause import LONGEST_CAUSE, cause_in_brief
from bot.model.diagnosis import Action
from bot.model.evidence import Link
from bot.model.failure import UnfiledCause
from bot.model.report import Finding
from bot.runs.advice import override_command
from bot.runs.records import RunDiagnosis
from bot.text.wording import counted, sentence

MOST_LINKS = 5
FEWEST_RERUNS_SAID = 2

_NEXT_STEPS = {
    "retest": "If your run failed with this error, rerun it.",
    "wait": "If your run failed with this error, it is not your change, and a rerun will probably fail too.",
    "none": "If your run shows this error, give its link to learn whether a rerun can pass.",
}


def what(cause: SharedCause) -> str:
    return cause_in_brief(cause.found) if cause.found else sentence(cause_words(cause.failure.error, LONGEST_CAUSE))


def spread(cause: SharedCause, now: float) -> str:
    pulls = f" on {counted(len(cause.pulls), 'PR')}" if cause.pulls else ""
    runs = f"{counted(len(cause.sightings), 'run')} of {counted(len(cause.jobs), 'job')}{pulls}"
    since = moment(cause.first.started, now)
    return f"{runs} and more, since {since} or earlier." if cause.is_cut else f"{runs}, since {since}."


def state(cause: SharedCause, now: float) -> str:
    last = f"last seen in a run of {moment(cause.last.started, now)}"
    count = len(cause.checked_jobs)
    checked = "the job" if len(cause.jobs) == 1 else "these jobs"
    checked = checked if count == len(cause.jobs) else f"the {counted(count, 'job')} checked"
    match cause.state:
        case "recovered":
            passing = len({run.job for run in cause.passes})
            where = f", in {passing} of {checked}" if passing < len(cause.jobs) else ""
            passed = counted(len(cause.passes), "later run has", "later runs have")
            return f"Recovered: {last}, and {passed} passed{where}."
        case "intermittent":
            return f"It comes and goes: {last}, when it was stopping {cause.share:.0%} of the runs of {checked}."
        case "failing":
            return f"Still failing: {last}, and no later run of {checked} has finished."
    unknown = f"no later run of {checked} has passed" if cause.later else "later runs could not be read"
    return f"Not known to have recovered: {last}, and {unknown}."


def reruns_words(reruns: Reruns, are_of_others: bool = False) -> str:
    if reruns.total < FEWEST_RERUNS_SAID:
        return ""
    passed = "once" if reruns.passed == 1 else f"{reruns.passed} times"
    outcome = f"passed {passed} in {reruns.total}" if reruns.passed else f"failed all {reruns.total} times"
    return f"{'On other PRs, reruns' if are_of_others else 'Reruns'} of the same commit {outcome}."


def data_of(cause: SharedCause) -> dict[str, Any]:
    """That of a `shared-cause` finding."""
    return {
        "state": cause.state,
        "since": cause.first.started,
        "runs": len(cause.sightings),
        "pulls": sorted(cause.pulls),
        "jobs": sorted(cause.jobs),
    }


def advice_on(cause: SharedCause) -> Action:
    """For someone whose run has this cause. It is `none` where only their own run can tell."""
    if cause.state == "recovered" or (cause.state == "intermittent" and cause.reruns.usually_pass):
        return "retest"
    return "wait" if cause.stops_everyone and cause.reruns.seldom_pass else "none"


def next_step(cause: SharedCause) -> str:
    return _NEXT_STEPS[advice_on(cause)]


def unfiled(cause: SharedCause) -> UnfiledCause | None:
    """What "File a bug" needs, if the cause has no bug and has not ended."""
    run, component = cause.last, cause.found.diagnosis.owner.component if cause.found else ""
    is_wanted = not cause.bug and cause.state != "recovered"
    return UnfiledCause(cause.failure, run.job, run.pull, run.url, component) if is_wanted else None


def run_links(cause: SharedCause) -> tuple[Link, ...]:
    """The newest run on each of a few PRs, and a pass that followed."""
    links = listed_causes.run_links([seen.run for seen in cause.sightings])
    return (*links, *(Link("a later pass", run.url) for run in cause.passes[:1]))


def override_request(
    contexts: Sequence[str], found: RunDiagnosis, pulls: Sequence[Link], since: float, bug: Link | None, now: float
) -> Finding:
    """What an approver posts with `/override`. `pulls` are runs on the PRs on which these jobs have the failure."""
    commands = [override_command(context) for context in contexts]
    jobs, more = "the job has" if len(contexts) == 1 else f"{len(contexts)} jobs have", len(commands) - MOST_LINKS
    by_side = "the CI system" if found.diagnosis.owner.side == "ci" else "not known"
    details = (
        *commands[:MOST_LINKS],
        *([f"The same for {counted(more, 'more job')}."] if more > 0 else []),
        f"Evidence: {jobs} failed alike on {counted(len(pulls), 'PR')} since {moment(since, now)}, "
        f"and not passed since. {cause_in_brief(found)}",
        f"Bug: {bug.url or bug.label}" if bug else "Bug: the bot knows of none, so find or file one first.",
        f"Owner: {found.owner_name or by_side}.",
    )
    data = {"commands": commands, "bug": bug.label if bug else None, "owner": found.owner_name or None}
    summary = "For an approver to post on a PR that this blocks"
    return Finding("override-request", summary, data=data, details=details, links=tuple(pulls[:MOST_LINKS]))
