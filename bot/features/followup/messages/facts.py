"""Answers about a verdict's run rather than its cause: its attempts, its times, what it tested and what it blocks."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bot.features.followup.records import Attempts
from bot.formats.tested_code import TestedCode
from bot.messages.known import KNOWN_CAUSE, KNOWN_OTHER, RECURRENCE
from bot.model.report import Report
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line, link
from bot.runs.advice import override_command
from bot.text.wording import counted, duration, listed, sentence

MOST_LISTED = 4

_WHO_OVERRIDES = "Prow also allows the top-level OWNERS or a named team, where the repository is set up so."
_ABOUT_BUGS = (KNOWN_CAUSE, KNOWN_OTHER, RECURRENCE, "open-bugs")


def override(report: Report) -> Paragraph:
    run = report.run
    if report.subject.kind == "payload":
        return [
            _lead("A payload has no /override.", "Only those who run its release controller can accept it by hand.")
        ]
    if run and run.type != "presubmit":
        return [_lead("There is nothing to override.", "This run is not one of a PR's checks.")]
    if run and run.optional:
        return [_lead("Nobody needs to.", "This job is optional and does not block the merge.")]
    jobs = [job for finding in report.about("failed-job") for job in finding.data.get("jobs", ())]
    contexts = (
        [run.context] if run and run.context else [job["context"] for job in jobs if job["required"] is not False]
    )
    commands = [bullet(Span(override_command(context), "code")) for context in contexts[:MOST_LISTED]]
    advice = "The bot advises it: the job is broken for everyone."
    if report.retest.advice != "override":
        step = " · ".join(filter(None, [report.retest.command, sentence(report.next_step or report.retest.reason)]))
        advice = f"The bot does not advise it.{f' Instead: {step}' if step else ''}"
    return [_lead("A repository admin can override a job.", _WHO_OVERRIDES), *commands, line(advice)]


def attempts(jobs: Sequence[Attempts]) -> Paragraph:
    if not jobs:
        return _cannot("It counts the runs of a PR's job, and this verdict has none.")
    note = line(Span("Tide and new pushes also start runs, and the bot cannot tell who started which.", "faint"))
    return [*map(_attempts, jobs), note]


def blocking(report: Report) -> Paragraph:
    run = report.run
    if report.subject.kind == "pull":
        return [line(report.verdict.summary)]
    if report.payload:
        return [_lead(f"The payload is {report.payload.phase}.", "The verdict counts only its blocking jobs.")]
    if not run:
        return _cannot("Give the PR or the run's Prow link.")
    if run.type != "presubmit" or not run.pull:
        return [_lead("It blocks no PR.", "This run is not one of a PR's checks.")]
    if run.optional:
        return [_lead("No.", "This job is optional.")]
    return [_lead("Yes, until it passes.", f"The job is not marked optional. For all else, ask about {run.pull.name}.")]


def timing(report: Report) -> Paragraph:
    if not (run := report.run) or not run.started:
        return _cannot("The verdict has no one run with a start time.")
    began = f"{datetime.fromtimestamp(run.started, UTC):%-d %b %H:%M} UTC"
    if not run.finished or run.finished < run.started:
        return [_lead(f"It started on {began}.", "Its end is not recorded.")]
    return [_lead(f"It ran for {duration(run.finished - run.started)},", f"from {began}.")]


def tested(found: TestedCode | None) -> Paragraph:
    if found is None:
        return _cannot("The verdict rests on no run that it can read.")
    pull = found.pull
    parts = [f"{pull.name}{f' at {pull.sha[:7]}' if pull.sha else ''}"] if pull else []
    parts += [f"{found.repo}'s {found.branch} at {found.base_sha[:7]}"] if found.base_sha else []
    parts += [f"payload {found.payload}"] if found.payload else []
    where = f"It ran on {found.cluster}." if found.cluster else ""
    return [_lead(f"It tested {listed(parts)}." if parts else "The run records no commit or payload.", where)]


def step(report: Report) -> Paragraph:
    name = report.run.failed_step if report.run else ""
    name = name or (report.diagnosis.cause.failure.place.step if report.diagnosis else "")
    return [_lead(f"Step {name}.", "")] if name else _cannot("The verdict names no failed step.")


def bugs(report: Report, in_slack: bool) -> Paragraph:
    found = [finding for finding in report.findings if finding.rule in _ABOUT_BUGS][:MOST_LISTED]
    if not found:
        search = 'Say "file a bug" to search for one and draft it.' if in_slack and not report.bug else ""
        return [_lead(f"The bot knows of no {'other ' if report.bug else ''}bug for it.", search)]
    return [
        line(finding.summary, *(span for one in finding.links for span in (Span(" · ", "faint"), link(one))))
        for finding in found
    ]


def _attempts(job: Attempts) -> OutlineLine:
    if job.unread:
        return _lead(f"Could not count the runs of {job.name}.", job.unread.reason)
    here = f", {job.on_commit} of them on this commit" if job.on_commit not in (0, job.runs) else ""
    others = job.read - job.failed - job.passed
    ends = [
        f"{n} {what}" for n, what in ((job.failed, "failed"), (job.passed, "passed"), (others, "did not finish")) if n
    ]
    newest = f"Of the newest {job.read}, " if job.read < job.runs else ""
    times = "once" if job.runs == 1 else counted(job.runs, "time")
    return _lead(f"{job.name} has run {times} on this PR{here}.", sentence(f"{newest}{listed(ends)}"))


def _cannot(reason: str) -> Paragraph:
    return [_lead("The bot cannot tell.", reason)]


def _lead(answer: str, reason: str) -> OutlineLine:
    return line(Span(answer, "bold"), f" {reason}".rstrip())
