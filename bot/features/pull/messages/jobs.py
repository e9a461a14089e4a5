"""Words a PR's failed jobs and the commands for them. A run's own sentences are repeated from its report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from bot.features.pull.analysis.jobs import MOST_RUNS, FailedJob, RunGap, UnreadRun
from bot.features.pull.analysis.reruns import JobCommand, RerunPlan, RerunReason
from bot.formats.links import RunLink
from bot.formats.rerun_commands import RETEST, RETEST_REQUIRED
from bot.model.diagnosis import Action
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Suggestion
from bot.text.wording import clip, counted, listed, sentence

# The reports of the runs that were read.
RunReports = Mapping[RunLink | None, Report]
# How much the headline has said of a group of jobs.
Told = Literal["", "cause", "whole"]

MOST_CAUSES = 3
LONGEST_CAUSE = 160
MOST_LINKS = 8
MOST_NAMES = 20

# Each advice as a label, and as what one job and several jobs need.
_ADVICE: dict[Action, tuple[str, str, str]] = {
    "fix": ("needs a fix", "needs a fix", "need a fix"),
    "override": ("broken for everyone", "is broken for everyone", "are broken for everyone"),
    "wait": (
        "a rerun will not help yet",
        "will fail until something else changes",
        "will fail until something else changes",
    ),
    "retest": ("worth rerunning", "is worth rerunning", "are worth rerunning"),
    "none": ("needs a look", "needs a look", "need a look"),
}
_GAPS = {
    RunGap.NO_LINK: "Its status does not link to a run.",
    RunGap.OVER_LIMIT: f"The bot reads {MOST_RUNS} runs of a PR; give this one's link.",
    RunGap.EXPIRED: "The run has expired or has not started yet; check the link.",
}
_REQUIRED = {True: "required", False: "optional", None: "perhaps required"}


def job_name(job: FailedJob) -> str:
    """It can start a line of a reply that someone copies to the PR, so it must not look like a command."""
    return clip(job.short_context, 100).lstrip("/ ")


def job_names(jobs: Sequence[FailedJob]) -> str:
    return listed([job_name(job) for job in jobs])


def job_cause(job: FailedJob, runs: RunReports) -> str:
    if report := runs.get(job.status.run):
        return report.verdict.summary
    said = f'Its status says "{clip(job.description, 140)}". ' if job.description else ""
    if not job.is_prow:
        return f"{said}Not a Prow job, so the bot cannot read it and /retest does not rerun it."
    return f"{said}Its cause could not be read. {_why_unread(job.unread)}" if job.unread else f"{said}Reading the run."


def advice_summary(jobs: Sequence[FailedJob], noun: str, runs: RunReports) -> str:
    """How many of the jobs need what."""
    _, one, several = _ADVICE[jobs[0].action]
    if len(jobs) == 1:
        return f"{job_name(jobs[0])} failed, and {one}. {job_cause(jobs[0], runs)}"
    counts = Counter(job.action for job in jobs)
    if len(counts) == 1:
        return f"{'Both' if len(jobs) == 2 else f'All {len(jobs)}'} {noun} {several}."
    parts = [f"{n} {words[1 if n == 1 else 2]}" for action, words in _ADVICE.items() if (n := counts[action])]
    return f"Of the {len(jobs)} {noun}, {listed(parts, len(parts))}."


def cause_lines(groups: Sequence[Sequence[FailedJob]], runs: RunReports) -> list[str]:
    """For the channel: each of the first causes, with its jobs and what they need."""
    lines = []
    for first, *others in groups[:MOST_CAUSES]:
        report = runs.get(first.status.run)
        jobs = f"{job_name(first)}{f' and {len(others)} more' if others else ''}"
        need = f" ({_ADVICE[first.action][0]})" if report or first.lost_pod else ""
        lines.append(f"{jobs}{need}: {clip(_bare_cause(first, runs), LONGEST_CAUSE)}")
    return [*lines, f"And {counted(len(groups) - MOST_CAUSES, 'more cause')}."] if groups[MOST_CAUSES:] else lines


def group_finding(group: Sequence[FailedJob], runs: RunReports, told: Told = "") -> Finding:
    first, report = group[0], runs.get(group[0].status.run)
    needs = Counter(_REQUIRED[job.required] for job in group)
    notes = [f"{number} {need}" if len(needs) > 1 else need for need, number in needs.items()]
    notes += [_ADVICE[first.action][0]] if report or first.lost_pod else []
    head = f"{job_name(first) if len(group) == 1 else counted(len(group), 'job')} ({', '.join(notes)})"
    links, details = _named(group, runs)
    # An optional job gets one line, and a job worth rerunning gets no reason beyond what other runs show.
    if report and first.blocks:
        details += [] if told == "whole" else report.context[:1]
        details += [] if first.action == "retest" else [sentence(report.retest.reason or report.next_step)]
    data = {
        "jobs": [{"context": job.status.context, "required": job.required, "run_id": job.run_id} for job in group],
        "category": first.diagnosis.category if first.diagnosis else "unknown",
        "advice": first.action,
    }
    evidence = first.diagnosis.evidence[:1] if first.diagnosis and first.blocks else ()
    summary = f"{head}: {sentence(job_cause(first, runs))}"
    short = f"{head}: {report.place}" if told == "cause" and report and report.place else head
    short = summary if told == "cause" and len(_bare_cause(first, runs)) > LONGEST_CAUSE else short
    shown = tuple(filter(None, details))
    return Finding("failed-job", summary, evidence, data, shown, links, bool(told), "failed-job", short=short)


def plan_step(plan: RerunPlan, branch: str, runs: RunReports) -> str:
    names = job_names(plan.jobs)
    match plan.advice.reason:
        case RerunReason.CONFLICT:
            return f"Rebase on {branch} and push, which restarts the jobs."
        case RerunReason.FIX_FIRST:
            return f"Fix what fails in {names}, and push."
        case RerunReason.LIKELY_TO_PASS:
            return _why_rerun(plan.reruns[0], runs)
        case RerunReason.BROKEN_FOR_EVERYONE:
            return f"Ask a repository admin to override {names}."
        case RerunReason.WOULD_FAIL_AGAIN:
            return f"Do not rerun {names} yet. {runs[plan.jobs[0].status.run].retest.reason}".strip()
        case RerunReason.UNEXPLAINED:
            return f"Open {names} before any rerun."
    return "Nothing to rerun: optional jobs do not block the merge."


def plan_suggestions(plan: RerunPlan, runs: RunReports) -> Iterator[Suggestion]:
    caveat = " Skip it if you are about to push, which restarts the jobs." if plan.advice.action == "fix" else ""
    for rerun in plan.reruns:
        yield Suggestion("github", rerun.command, _why_rerun(rerun, runs) + caveat, "anyone, on a trusted PR")
    if plan.override:
        reason = f"Only if they agree that the failure of {job_names(plan.override.jobs)} is not this PR's."
        yield Suggestion("github", plan.override.command, reason, "a repository admin")


def unread_of(jobs: Sequence[FailedJob], runs: RunReports) -> Iterator[Unread]:
    """One entry for each reason, naming the jobs that it hit."""
    hit: dict[tuple[str, bool], list[tuple[str, str]]] = defaultdict(list)
    for job in jobs:
        own = [Unread("the run", _why_unread(job.unread), job.unread.outage)] if job.unread else []
        for item in runs[job.status.run].unread if job.diagnosis else own:
            hit[item.reason, item.outage].append((item.source, job_name(job)))
    for (reason, outage), pairs in hit.items():
        sources, names = (list(dict.fromkeys(column)) for column in zip(*pairs, strict=True))
        yield Unread(f"{listed(sources, 1)}, for {listed(names, 2)}", reason, outage)


def _bare_cause(job: FailedJob, runs: RunReports) -> str:
    """Without where it happened."""
    report = runs.get(job.status.run)
    return report.cause if report and report.cause else job_cause(job, runs)


def _why_unread(unread: UnreadRun) -> str:
    return _GAPS.get(unread.gap, unread.error)


def _why_rerun(rerun: JobCommand, runs: RunReports) -> str:
    first, count = rerun.jobs[0], len(rerun.jobs)
    if count > 1:
        if which := {RETEST: "failed jobs", RETEST_REQUIRED: "required jobs that failed"}.get(rerun.command):
            return f"Reruns the {count} {which}; each is likely to pass."
        return f"Reruns only the {count} {'jobs' if first.blocks else 'optional jobs'} that are likely to pass."
    if first.lost_pod:
        return "The CI cluster lost the job's pod, which is not this PR's doing."
    if first.aborted:
        return "It was stopped, and no later run has taken its place."
    return runs[first.status.run].retest.reason or "A rerun will probably pass."


def _named(group: Sequence[FailedJob], runs: RunReports) -> tuple[tuple[Link, ...], list[str]]:
    """A link for each of the first jobs, and a line with the names of the others."""
    links, others = list[Link](), []
    for job in group:
        url = (runs[job.status.run].subject.url if job.diagnosis else None) or job.status.target_url or ""
        label = job_name(job) if job.blocks or not group[0].blocks else f"{job_name(job)} (optional)"
        if url.startswith(("https://", "http://")) and len(links) < MOST_LINKS:
            links.append(Link(label if len(group) > 1 else "run" if job.is_prow else "details", url))
        elif len(group) > 1:
            others.append(label)
    return tuple(links), [f"{'Also ' if links else ''}{listed(others, MOST_NAMES)}."] if others else []
