"""What a report says of a known issue."""

from datetime import UTC, datetime

from msgspec.structs import replace

from bot.failures.names import short_test_name
from bot.failures.sentences import cause_words
from bot.index.known.records import KnownBug, KnownRecall, Recalled
from bot.model.diagnosis import Advice
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.failure import Failure
from bot.model.report import Addition, Finding, Report
from bot.model.run import Run
from bot.runs.advice import RunReason, can_be_rerun, command_for
from bot.text.wording import clip, duration, listed, sentence

# The findings' rules: the verdict's own cause has a bug, another failure has one, or one is back after its fix.
KNOWN_CAUSE = "known-issue"
KNOWN_OTHER = "known-issue-other"
RECURRENCE = "known-issue-recurred"

KNOWN_BUTTON = "Known issue"
FILE_BUTTON = "File a bug"

LONGEST_TITLE = 180
MOST_LINES = 3
MOST_FINDINGS = 10

UNREAD = Unread("The team's known issues", "The database did not answer; check DATABASE_URL.", outage=True)

# The usual next step for these reasons is to find out what a known issue already says.
_ANSWERED = (
    RunReason.BASE_BROKEN,
    RunReason.BROKEN_FOR_EVERYONE,
    RunReason.CANNOT_TELL,
    RunReason.FAILS_IN_CHILDREN,
    RunReason.REPEATS_EVERYWHERE,
    RunReason.SAME_CRASH,
    RunReason.SAME_STATE,
    RunReason.SEEN_ELSEWHERE,
)


def day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"


def with_status(bug: KnownBug) -> str:
    return f"{bug.key} ({bug.status})" if bug.status else bug.key


def title_of(failure: Failure, cause: str) -> str:
    """A failure's title, for a known issue or a bug.

    `cause` is the verdict's first sentence, if it is about this failure.
    """
    if failure.error:
        return (cause or cause_words(failure.error, LONGEST_TITLE)).removesuffix(".")
    return f"{short_test_name(failure.tests[0], LONGEST_TITLE)} fails" if failure.tests else cause.removesuffix(".")


def known_addition(recall: KnownRecall, report: Report) -> Addition:
    """Names the known issue of the verdict's own cause alone, and the others together with their failures."""
    unread, lead = (UNREAD,) if recall.is_unread else (), recall.lead
    if not recall.found:
        return Addition(unread=unread)
    ranked = sorted(recall.found, key=lambda one: (one.standing != "after-fix", one is not lead))
    by_bug: dict[str, Recalled] = {}
    for one in ranked:
        by_bug.setdefault(one.issue.bug.key, one)
    shown = list(by_bug.values())
    lines = [_line(one, one is lead, _title(one, report)) for one in shown[:MOST_LINES]]
    if rest := shown[MOST_LINES:]:
        lines.append(f"Also known: {listed([with_status(one.issue.bug) for one in rest], MOST_FINDINGS)}.")
    findings = [_finding(one, one is lead) for one in shown[:MOST_FINDINGS]]
    # Where the context lists several causes, their bugs come after it.
    added = Addition(tuple(lines), tuple(findings), unread, leads=bool(lead) or shown[0].standing == "after-fix")
    if not (lead and recall.advice and (before := report.diagnosis)):
        return added
    added = replace(added, next_step=_next_step(lead, recall.advice, report.run, recall.explains_all))
    if recall.advice == before.advice:
        return added
    owner = replace(before.owner, side="unknown") if before.owner.side == "change" else before.owner
    advised = replace(before, advice=recall.advice, owner=owner)
    return replace(added, advised=advised, command=command_for(recall.advice, report.run))


def _title(found: Recalled, report: Report) -> str:
    failure = found.issue.seen.failure
    return title_of(failure, report.cause if report.diagnosis and failure == report.diagnosis.cause.failure else "")


def _next_step(found: Recalled, advice: Advice, run: Run | None, explains_all: bool) -> str:
    """The next step that the known issue calls for. Empty where the report's own next step stands."""
    bug, is_moot = found.issue.bug.key, advice.action == "none" and can_be_rerun(run)
    if is_moot or advice.reason == RunReason.JOB_RECOVERED or advice.action in ("fix", "override"):
        return ""
    if found.standing == "after-fix":
        return f"If this run had the fix, reopen {bug} with its link."
    if found.standing == "other-release":
        return f"Ask on {bug} for a backport."
    if found.standing == "fixed" or not explains_all:
        return ""
    if found.standing == "before-fix":
        return "A rerun gets the fix." if can_be_rerun(run) else "Go by the job's next run, which gets the fix."
    if not can_be_rerun(run):
        return f"Check that {bug} is this failure before filing another." if found.issue.is_guess else f"Follow {bug}."
    if advice.reason not in _ANSWERED:
        return ""
    whose = "It is probably not your change" if found.issue.is_guess else "It is not your change"
    step = f"{whose}, so one rerun is worth it." if advice.action == "retest" else f"{whose}. Wait for {bug}."
    return f"{step} This job is optional and does not block the merge." if run and run.optional else step


def _line(found: Recalled, is_cause: bool, title: str) -> str:
    issue, bug = found.issue, found.issue.bug
    which = "" if is_cause else f' for "{clip(title, 80)}"'
    named = f"{'Probably' if issue.is_guess else 'Known issue'} {with_status(bug)}{which}"
    if found.standing == "open" or bug.fixed_at is None:
        # A bug that the bot filed has the cause as its summary, which the verdict has just given.
        adds = is_cause and bug.summary and bug.summary != title
        return sentence(f"{named}: {clip(bug.summary, 100)}" if adds else named)
    fixed = f"fixed on {day(bug.fixed_at)}"
    if found.standing == "after-fix":
        later = duration((found.failed_at or bug.fixed_at) - bug.fixed_at)
        again = "Probably failing again" if issue.is_guess else "Failing again"
        return (
            f"🚨 {again} after the fix: {with_status(bug)}{which} was {fixed}, and a run {later} later has the error."
        )
    if found.standing == "other-release":
        return f"{named}, {fixed}, but only in {listed(bug.releases)}."
    if found.standing == "before-fix":
        return f"{named}, {fixed}, after this run started."
    return f"{named}, {fixed}. If this failure is newer, the fix did not hold."


def _finding(found: Recalled, is_cause: bool) -> Finding:
    issue, bug = found.issue, found.issue.bug
    how = {
        "person": f"This error was tied to {bug.key} on {day(issue.added_at)}.",
        "bug": f"The report of {bug.key} shows the same error. Nobody has confirmed that it is the same fault.",
        "signature": f"The team's signature for this error names {bug.key}.",
    }[issue.source]
    rule = RECURRENCE if found.standing == "after-fix" else KNOWN_OTHER
    data = {"bug": bug.key, "status": bug.status or None, "standing": found.standing, "source": issue.source}
    links = (Link(bug.key, bug.url),) if bug.url else ()
    return Finding(KNOWN_CAUSE if is_cause and found.standing != "after-fix" else rule, how, data=data, links=links)
