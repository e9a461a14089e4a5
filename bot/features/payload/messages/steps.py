"""The next step, and the text of a revert."""

from bot.formats.payload_names import is_dated, minor_of, tag_order
from bot.messages.changes import reasons
from bot.messages.payload import cause_sentence, short_pull, short_tag
from bot.model.report import Finding, Retest
from bot.payloads.analysis.blame import FORCE_ACCEPT_HOURS, FORCE_ACCEPT_JOBS, force_accept_gaps, run_to_repeat
from bot.payloads.records import Basis, Blame, PayloadCause, PayloadTriage
from bot.text.wording import listed

AGGREGATE_RUNS = 10

_GAPS = {
    "other-causes": "not every failure is an outage",
    "jobs": f"more than {FORCE_ACCEPT_JOBS} jobs failed",
    "hours": f"a payload was accepted in the last {FORCE_ACCEPT_HOURS} h",
}


def next_step(triage: PayloadTriage) -> Retest:
    """For the first cause with a PR to revert, or else for the leading one."""
    lead = triage.causes[0]
    cause = next((cause for cause in triage.causes if cause.blame == Blame.BLAMED and not cause.revert), lead)
    pull = short_pull(cause.suspects[0].change.pull) if cause.suspects else ""
    match cause.blame:
        case Blame.BLAMED if cause.revert:
            revert = f"{short_pull(cause.revert.pull)}, is already in {short_tag(cause.revert.tag)}"
            return Retest("wait", None, f"The revert, {revert}; see how that payload does.")
        case Blame.BLAMED:
            command = payload_command(cause)
            how = "comment this on it" if command else "run the failed jobs on it"
            return Retest("fix", command, f"Open a revert of {pull} (its text follows) and {how}.")
        case Blame.SUSPECTS if cause.basis == Basis.ERROR and not cause.revert:
            return Retest("none", payload_command(cause), f"To test {pull}, run this job on a draft revert of it.")
        case Blame.OUTAGE:
            return Retest("wait", None, _after_outage(triage))
        case Blame.FLAKE:
            return Retest("wait", None, "Wait for the next payload.")
        case Blame.NO_PULLS:
            rhcos = " An RHCOS change is escalated, not reverted." if cause.changes and cause.changes.components else ""
            return Retest("none", None, f"Look through the changes to CI steps, which are linked below.{rhcos}")
        case None:
            return Retest()
    if cause.basis == Basis.ERROR:
        return Retest("none", None, "File a bug with the quoted error.")
    return Retest("none", None, f"Open {cause.runs[0].name} in Prow; the bot could not read what failed in it.")


def payload_command(cause: PayloadCause) -> str | None:
    if not (run := run_to_repeat(cause)) or not run.found:
        return None
    # One run is proof enough where no child passed.
    if run.is_aggregate and run.found.tests.child_passes:
        return f"/payload-aggregate {run.periodic} {AGGREGATE_RUNS}"
    return f"/payload-job {run.periodic}"


def revert_text(cause: PayloadCause, first_url: str) -> Finding:
    match = cause.suspects[0]
    change, command = match.change, payload_command(cause)
    number = change.pull.partition("#")[2]
    title = f'Revert #{number} "{change.title}"'
    body = [
        f"Reverts #{number} under the quick-revert policy, because {first_url} began to fail with it.",
        f"It fails {listed([run.name for run in cause.runs])}, as in {cause.runs[0].url} with: {cause_sentence(cause)}",
        f"Why this PR: {'; '.join(reasons(match))}.",
        f"To unrevert, revert this PR, add the fix, and make {f'`{command}`' if command else 'those jobs'} pass.",
        *([f"CC @{change.author}"] if change.author else []),
    ]
    return Finding(
        "payload-revert",
        f"The revert of {short_pull(change.pull)}. Put your TRT ticket's key before the title.",
        data={"pull": change.pull, "title": title, "body": "\n\n".join(body), "command": command},
        details=(f"Title: {title}", f"Body: {' '.join(body)}"),
        topic="aside",
    )


def _after_outage(triage: PayloadTriage) -> str:
    payload, finished = triage.payload, triage.stream.finished
    if tag_order(payload.name) < tag_order(finished) and minor_of(finished) == minor_of(payload.name):
        return f"Look at {short_tag(finished)}, which has finished since."
    if payload.phase != "Rejected" or not is_dated(payload.name):
        return "Wait for the outage to end."
    if gaps := force_accept_gaps(triage):
        return f"Wait for the outage to end. A force-accept is not usual here: {listed([_GAPS[gap] for gap in gaps])}."
    return (
        f"It meets the usual conditions for a force-accept: only outages, at most {FORCE_ACCEPT_JOBS} failed jobs, "
        f"and nothing accepted for {FORCE_ACCEPT_HOURS} h."
    )
