"""The two answers about a PR: why it is not merging, and what is worth rerunning."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import asdict, replace

from bot.features.pull.analysis import labels
from bot.features.pull.analysis.bugs import Bug, bug_obstacles
from bot.features.pull.analysis.facts import Facts, Obstacle
from bot.features.pull.analysis.ignored_commands import ineffective_commands
from bot.features.pull.analysis.jobs import FailedJob, by_cause, failures_phrase, job_finding
from bot.features.pull.analysis.reruns import Rerun, override, reruns
from bot.formats.rerun_commands import is_rerun
from bot.model.diagnosis import Action, Confidence
from bot.model.errors import Unread
from bot.model.evidence import Evidence, quote
from bot.model.report import SUMMARY_LIMIT, Finding, Report, Retest, Subject, Verdict
from bot.model.run import Pull, RetestOffer
from bot.text.wording import clip, counted, listed

STATE_RULE = "pull-state"
MOST_PHRASES = 5

_TALLIES: dict[Action, tuple[str, str]] = {
    "fix": ("needs a fix", "need a fix"),
    "override": ("is broken for everyone", "are broken for everyone"),
    "wait": ("will fail until something else changes", "will fail until something else changes"),
    "retest": ("is worth rerunning", "are worth rerunning"),
    "none": ("needs a look", "need a look"),
}


def finished(facts: Facts) -> Report:
    """For a PR that is no longer open."""
    if facts.pull.merged:
        verdict = Verdict("merged", f"It has merged into {facts.pull.base.ref}.", confidence="proven")
        return _report(facts, [], verdict, Retest(reason="Nothing to do: a merged PR's jobs cannot be rerun."))
    verdict = Verdict("closed", "It was closed without merging.", confidence="proven")
    return _report(
        facts, [], verdict, Retest(reason="Its jobs can run only if the author or a collaborator reopens it.")
    )


def being_read(report: Report, jobs: Sequence[FailedJob]) -> Report:
    """A first answer, which advises nothing that the jobs' causes could overturn."""
    reading = f"Reading {counted(sum(bool(job.run_id) for job in jobs), 'failed run')} for the cause."
    return replace(report, context=(reading,), retest=Retest(), next_step="", suggestions=(), offer=None)


def why_not_merging(facts: Facts, jobs: Sequence[FailedJob], bugs: Mapping[str, Bug]) -> Report:
    blocking = [job for job in jobs if job.blocks]
    plan = [] if facts.conflicted else reruns(jobs, optional_too=False)
    failures, advice = _failures(facts, jobs, plan)
    # In the order in which to deal with them: a push undoes reruns and lgtm, and sign-offs follow green jobs.
    obstacles = [
        *labels.conflict(facts),
        *labels.untrusted(facts),
        failures,
        *bug_obstacles(facts, bugs),
        *labels.blocking_labels(facts),
        *labels.missing_labels(facts),
        *_tide_only(facts),
    ]
    in_the_way = [obstacle for obstacle in obstacles if obstacle.phrase]
    slips = ineffective_commands(facts)
    verdict = _blocked(facts, in_the_way, blocking) if in_the_way else _clear(facts)
    first = in_the_way[0] if in_the_way else Obstacle("", step=_while_clear(facts))
    if first is failures and advice in ("wait", "none"):
        # Waiting is no step, so something that can be done meanwhile goes first.
        first = next((obstacle for obstacle in in_the_way if obstacle.command), first)
    retest = Retest("fix" if facts.conflicted else advice, first.command, first.step)
    asides = [
        *(slip.summary for slip in slips[-1:]),
        *(blocking[0].report.context[:1] if len(blocking) == 1 and blocking[0].report else ()),
        *_other_jobs(facts, jobs, mention_running=bool(in_the_way)),
    ]
    return replace(
        _report(facts, jobs, verdict, retest, plan, [*(f for o in obstacles for f in o.findings), *slips]),
        suggestions=tuple(suggestion for obstacle in obstacles for suggestion in obstacle.suggestions),
        context=(*_causes(blocking), *asides)[:2],
    )


def what_to_rerun(facts: Facts, jobs: Sequence[FailedJob]) -> Report:
    if not jobs:
        running = f" {_running(facts)}" if facts.pending else ""
        summary = f"No job has failed on its latest commit.{running}" if facts.statuses else "No job has run on it yet."
        verdict = Verdict("running" if facts.pending or not facts.statuses else "passed", summary, confidence="proven")
        return _report(facts, jobs, verdict, Retest(reason="Nothing to rerun."))
    plan = [] if facts.conflicted else reruns(jobs, optional_too=True)
    failures, advice = _failures(facts, jobs, plan)
    retest = Retest(advice, failures.command, failures.step)
    if rebase := next(labels.conflict(facts), None):
        summary, retest = "No rerun can pass, because it has a merge conflict.", Retest("fix", None, rebase.step)
    elif len(jobs) == 1:
        summary = f"{jobs[0].name} failed, and {_TALLIES[jobs[0].retest.advice][0]}. {jobs[0].cause}"
    else:
        summary = _tally(jobs, "failed jobs")
    verdict = Verdict("blocked" if failures.phrase else "optional", summary, _proof(jobs), _sureness(jobs))
    return replace(_report(facts, jobs, verdict, retest, plan, failures.findings), suggestions=failures.suggestions)


def _failures(facts: Facts, jobs: Sequence[FailedJob], plan: Sequence[Rerun]) -> tuple[Obstacle, Action]:
    blocking = [job for job in jobs if job.blocks]
    advised: dict[Action, list[FailedJob]] = defaultdict(list)
    for job in blocking:
        advised[job.retest.advice].append(job)
    caveat = "Skip it if you are about to push, which restarts the jobs." if advised["fix"] else ""
    forced = None if facts.conflicted else override(jobs)
    obstacle = Obstacle(
        failures_phrase(blocking) if blocking else "",
        tuple(map(job_finding, by_cause(jobs))),
        (*(rerun.suggestion(caveat) for rerun in plan), *filter(None, [forced])),
    )

    def names(advice: Action) -> str:
        return listed([job.name for job in advised[advice]])

    if advised["fix"]:
        return replace(obstacle, step=f"Fix what fails in {names('fix')}, and push."), "fix"
    if plan:
        return replace(obstacle, step=plan[0].reason, command=plan[0].command), "retest"
    if advised["override"]:
        step = f"Ask a repository admin to override {names('override')}."
        return replace(obstacle, step=step, command=forced and forced.action), "override"
    if advised["wait"]:
        reason = advised["wait"][0].retest.reason
        return replace(obstacle, step=f"Do not rerun {names('wait')} yet. {reason}".strip()), "wait"
    if blocking:
        return replace(obstacle, step=f"Open {listed([job.name for job in blocking])} before any rerun."), "none"
    return replace(obstacle, step="Nothing to rerun: optional jobs do not block the merge."), "none"


def _tide_only(facts: Facts) -> Iterator[Obstacle]:
    """What only Tide can know, such as a frozen branch or a required job that has not started."""
    if facts.tide.other:
        yield Obstacle(f'Tide says "{facts.tide.other.rstrip(".")}"', step="Ask the repository's owners about it.")
    reported = {status.context for status in (*facts.statuses, *facts.checks)}
    if absent := [context for context in facts.tide.jobs if context not in reported]:
        yield Obstacle(f"{listed(absent)} did not report", step="Start it with /test and its short name.")


def _blocked(facts: Facts, obstacles: Sequence[Obstacle], blocking: Sequence[FailedJob]) -> Verdict:
    *most, last = [obstacle.phrase for obstacle in obstacles[:MOST_PHRASES]] + (
        ["more, listed in the details"] if obstacles[MOST_PHRASES:] else []
    )
    summary = f"Not merging: {', '.join(most)}, and {last}." if most else f"Not merging: {last}."
    guessed = any(job.required is None for job in blocking) or any(job.report for job in blocking)
    return Verdict("blocked", summary, _proof(blocking), "likely" if guessed else "proven")


def _clear(facts: Facts) -> Verdict:
    tide = facts.tide_status
    evidence = (quote(tide.says, "tide", tide.target_url),) if tide and tide.says else ()
    if facts.tide.retesting:
        summary = f"Nothing blocks it. Tide is retesting it against the latest {facts.pull.base.ref} before merging."
        return Verdict("running", summary, evidence, "proven")
    if facts.tide.in_pool:
        return Verdict("passed", "Nothing blocks it: it is in Tide's merge pool.", confidence="proven")
    if facts.unread:
        return Verdict("unknown", "The bot found no obstacle, but could not read everything about this PR.", evidence)
    if facts.pending:
        return Verdict("running", f"No required job has failed. {_running(facts)}", evidence, "proven")
    if tide:
        return Verdict("unknown", "The bot found no obstacle, yet Tide has not taken it into the merge pool.", evidence)
    return Verdict("unknown", "No required job has failed, and Tide has not said what else this PR needs.")


def _while_clear(facts: Facts) -> str:
    if facts.tide.in_pool:
        return "Nothing to do: Tide merges it in its turn."
    if facts.unread:
        return "Ask again in a few minutes."
    return "Wait for the jobs." if facts.pending else "Tide looks about once a minute; ask again after that."


def _causes(blocking: Sequence[FailedJob]) -> list[str]:
    groups = by_cause(blocking)
    if len(groups) != 1:
        return [_tally(blocking, "jobs")] if groups else []
    return [blocking[0].cause if len(blocking) == 1 or not blocking[0].report else f"One cause: {blocking[0].cause}"]


def _tally(jobs: Sequence[FailedJob], noun: str) -> str:
    counts = Counter(job.retest.advice for job in jobs)
    if len(counts) == 1:
        return f"{'Both' if len(jobs) == 2 else f'All {len(jobs)}'} {noun} {_TALLIES[jobs[0].retest.advice][1]}."
    parts = [f"{counts[advice]} {words[counts[advice] > 1]}" for advice, words in _TALLIES.items() if counts[advice]]
    return f"Of the {len(jobs)} {noun}, {listed(parts, len(parts))}."


def _other_jobs(facts: Facts, jobs: Sequence[FailedJob], mention_running: bool) -> list[str]:
    optional = sum(not job.blocks for job in jobs)
    parts = [f"{counted(optional, 'optional job')} failed, which does not block the merge."] if optional else []
    parts += [_running(facts)] if facts.pending and mention_running else []
    return [" ".join(parts)] if parts else []


def _running(facts: Facts) -> str:
    return f"{counted(len(facts.pending), 'job is', 'jobs are')} still running or waiting to start."


def _proof(jobs: Sequence[FailedJob]) -> tuple[Evidence, ...]:
    """Only a single cause is stated in the headline, and a quote without its cause would puzzle."""
    groups = by_cause(jobs)
    return report.verdict.evidence[:1] if len(groups) == 1 and (report := groups[0][0].report) else ()


def _sureness(jobs: Sequence[FailedJob]) -> Confidence:
    return "unknown" if all(job.retest.advice == "none" for job in jobs) else "likely"


def _report(
    facts: Facts,
    jobs: Sequence[FailedJob],
    verdict: Verdict,
    retest: Retest,
    plan: Sequence[Rerun] = (),
    findings: Sequence[Finding] = (),
) -> Report:
    link, pull = facts.link, facts.pull
    verdict = replace(verdict, summary=clip(verdict.summary, SUMMARY_LIMIT))
    head, command = Pull(link.org, link.repo, link.number, pull.head_sha), retest.command or ""
    run_ids = [job.run_id for rerun in plan if rerun.command == command for job in rerun.jobs]
    state = {"pull": asdict(head), "rerun_ids": run_ids}
    offered = retest.advice == "retest" and is_rerun(command) and head.sha and run_ids and all(run_ids)
    return Report(
        verdict,
        retest,
        findings=(Finding(STATE_RULE, verdict.summary, data=state, in_headline=True), *findings),
        unread=(*facts.unread, *_unread(jobs)),
        subject=Subject("pull", f"{link.repo}#{link.number} {clip(pull.title, 80)}", pull.html_url or None),
        offer=RetestOffer(head, command, tuple(run_ids)) if offered else None,
    )


def _unread(jobs: Sequence[FailedJob]) -> Iterator[Unread]:
    """An outage that hit every job is said once."""
    hit: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for job in jobs:
        own = [Unread("the run", job.problem)] if job.problem else []
        for item in job.report.unread if job.report else own:
            hit[item.reason].append((item.source, job.name))
    for reason, pairs in hit.items():
        sources, names = (list(dict.fromkeys(column)) for column in zip(*pairs, strict=True))
        yield Unread(f"{listed(sources, 1)}, for {listed(names, 2)}", reason)
