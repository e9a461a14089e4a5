"""Words the costliest causes, and a repository's health."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from bot.features.flakes.records import RunsFared
from bot.index.listed_causes import CauseCost, RunCounts
from bot.index.standing import SharedCause
from bot.messages import trends
from bot.messages.coverage import coverage_words, moment
from bot.messages.known import day, with_status
from bot.messages.run import listed_causes as causes
from bot.messages.run import shared_causes
from bot.model.report import Finding, Report, Subject, Verdict
from bot.model.timeline import Timeline
from bot.text.wording import clip, counted, listed

MOST_DRAWN = 6
MOST_JOBS = 5
LONGEST_IN_A_LINE = 70
# With fewer runs than this, a job's share of failures says little.
FEWEST_RUNS = 5
# A repository at or above this share of passing runs gets a green mark.
HEALTHY = 0.9

Change = Literal["", "new", "rising", "falling", "steady"]


def flakes_report(fared: RunsFared) -> Report:
    if not fared.costs.causes:
        return _nothing_listed(fared)
    lead, *others = fared.costs.causes
    cause, place = causes.what(lead.example), f"The costliest cause of {_period(fared)}: {_cost(lead)}."
    evidence = causes.evidence_of(lead.example)
    after = listed([f"{_in_a_line(one)} ({counted(one.runs, 'run')})" for one in others], 2)
    context = (
        " ".join([*_course(lead, fared), _owner_and_bug(lead)]),
        f"Then come {after}." if others[1:] else f"Then comes {after}." if others else "",
        _totals(fared),
        _covered(fared),
    )
    return Report(
        Verdict("unreliable", f"{cause} {place}", evidence, "likely"),
        findings=tuple(_cost_finding(one, fared, is_said=one is lead) for one in fared.costs.causes),
        subject=Subject("flakes", _title(fared)),
        context=tuple(filter(None, context)),
        next_step=_next_step(fared),
        timeline=_picture(fared),
        cause=cause,
        place=place,
    )


def health_report(fared: RunsFared) -> Report:
    """An outage that is under way leads."""
    counts, now, costs = fared.counts, fared.coverage.now, fared.costs.causes
    if not counts.total:
        return _nothing_listed(fared)
    rate = f"{_share(counts.passed, counts)} of {counted(counts.total, 'run')} passed in {_period(fared)}"
    before = fared.counts_before
    rate += f", against {_share(before.passed, before)} of {before.total:,} before." if fared.can_compare else "."
    cause, place, lines = rate, "", []
    category = "passed" if counts.passed >= HEALTHY * counts.total else "unreliable"
    if outage := next(iter(fared.outages), None):
        category, cause, place = "outage", shared_causes.what(outage), shared_causes.spread(outage, now)
        lines += [shared_causes.state(outage, now), rate]
    elif not _is_current(fared):
        category = "unknown"
    else:
        lines.append("No outage is under way.")
    if lead := next((one for one in costs if not (outage and one.key == outage.key)), None):
        which = "The costliest other cause" if outage and lead is not costs[0] else "The costliest cause"
        lines.append(f"{which} is {_in_a_line(lead)}: {_cost(lead)}.")
    evidence = outage.found.diagnosis.evidence[:1] if outage and outage.found else ()
    return Report(
        Verdict(category, f"{cause} {place}".strip(), evidence, "likely"),
        findings=(
            _health_finding(fared),
            *(_outage_finding(one, fared) for one in fared.outages),
            *(_cost_finding(one, fared) for one in costs),
        ),
        subject=Subject("flakes", _title(fared)),
        context=(*lines, _covered(fared)),
        next_step=shared_causes.next_step(outage) if outage else _next_step(fared),
        timeline=_picture(fared),
        cause=cause,
        place=place,
    )


def _nothing_listed(fared: RunsFared) -> Report:
    """Only an index that is fresh, and has read its runs, can say that nothing is flaky."""
    counts, period, name = fared.counts, _period(fared), clip(fared.request.name, 100)
    scope, next_step = fared.repo or "<org/repo>", ""
    is_known = _is_current(fared) and (counts.total or fared.kind == "component")
    if is_known and counts.total and not counts.failed:
        verdict = Verdict("passed", f"No run failed in {period}, of {counts.total:,}.", confidence="likely")
    elif is_known and (counts.failed or fared.costs.runs):
        failed = counted(counts.failed or fared.costs.runs, "run")
        own = "Each cause was one PR's alone, or too vague to count."
        verdict = Verdict("unknown", f"{failed} failed in {period}, with no cause to list. {own}")
    else:
        of = f" of {name}" if name else ""
        verdict = Verdict("unknown", f"The index has no cause{of} to list for {period}. That is no all-clear.")
    if not fared.coverage.scopes or (fared.repo and not fared.coverage.of(fared.repo)):
        next_step = f'"watch {scope}" has the bot index every run.'
    elif name and not fared.kind:
        guess = f" Did you mean {' or '.join(fared.similar)}?" if fared.similar else ""
        next_step = f"Check the name: no repository, job or component in the index has it.{guess}"
    return Report(verdict, subject=Subject("flakes", _title(fared)), context=(_covered(fared),), next_step=next_step)


def _is_current(fared: RunsFared) -> bool:
    return fared.known_until >= fared.coverage.fresh_since > 0 and not fared.coverage.unread


def _title(fared: RunsFared) -> str:
    if len(fared.names) > 1:
        noun = {"repo": ("repository", "repositories")}.get(fared.kind, (fared.kind, f"{fared.kind}s"))
        return f"{clip(fared.request.name, 100)} ({counted(len(fared.names), *noun)})"
    return next(iter(fared.names), clip(fared.request.name, 100) or "All indexed runs")


def _period(fared: RunsFared) -> str:
    return "the last 24 hours" if fared.request.days == 1 else f"the last {fared.request.days} days"


def _covered(fared: RunsFared) -> str:
    """A repository that is not followed may still have runs from jobs that are."""
    if fared.repo and fared.counts.total and not fared.coverage.of(fared.repo):
        return f"Only some of its jobs are indexed. {coverage_words(fared.coverage)}"
    return coverage_words(fared.coverage, fared.repo)


def _share(part: int, counts: RunCounts) -> str:
    """Never rounded to all or none."""
    share = part / counts.total
    return f"{min(0.99, max(0.01, share)) if 0 < share < 1 else share:.0%}"


def _totals(fared: RunsFared) -> str:
    counts, costs = fared.counts, fared.costs
    listed_runs = sum(one.runs for one in costs.causes)
    these = "this cause stopped" if len(costs.causes) == 1 else f"the {len(costs.causes)} causes listed stopped"
    if not counts.total:
        return f"{counted(costs.runs, 'failed run')} had a cause of theirs, and {these} {listed_runs:,}."
    failed = f"{counts.failed:,} of {counted(counts.total, 'run')} failed ({_share(counts.failed, counts)})"
    return f"{failed}, and {these} {listed_runs:,}."


def _in_a_line(cost: CauseCost) -> str:
    return f"“{clip(causes.label(cost.example), LONGEST_IN_A_LINE)}”"


def _hours(hours: float) -> str:
    return counted(round(hours), "machine hour") if hours >= 1 else "under a machine hour"


def _cost(cost: CauseCost) -> str:
    pulls = f" on {counted(cost.pulls, 'PR')}" if cost.pulls else ""
    return f"{counted(cost.runs, 'run')}{pulls}, {_hours(cost.hours)}"


def _change(cost: CauseCost, fared: RunsFared) -> Change:
    """A difference counts once it is twice what chance gives two such counts."""
    if not fared.can_compare:
        return ""
    if not cost.runs_before:
        return "new"
    if abs(cost.runs - cost.runs_before) < 2 * (cost.runs + cost.runs_before) ** 0.5:
        return "steady"
    return "rising" if cost.runs > cost.runs_before else "falling"


def _course(cost: CauseCost, fared: RunsFared) -> Iterator[str]:
    days, had = fared.request.days, counted(cost.runs_before, "run")
    before = {1: "the day before", 7: "the week before"}.get(days, f"the {days} days before")
    changes = {
        "new": f"None {before}.",
        "rising": f"Up from {had} {before}.",
        "falling": f"Down from {had} {before}.",
        "steady": f"Much as {before}, which had {had}.",
    }
    if change := _change(cost, fared):
        yield changes[change]
    now, outage = fared.coverage.now, next((one for one in fared.outages if one.key == cost.key), None)
    yield shared_causes.state(outage, now) if outage else f"Last seen at {moment(cost.starts[0], now)}."
    if reruns := shared_causes.reruns_words(cost.reruns):
        yield reruns


def _owner_and_bug(cost: CauseCost) -> str:
    owner, bug = f"Owner: {causes.owner_of(cost.example) or 'not known'}.", cost.example.bug
    if not bug:
        return f"{owner} The bot knows of no bug."
    if not bug.fixed_at:
        return f"{owner} Bug: {with_status(bug)}."
    since = sum(start > bug.fixed_at for start in cost.starts)
    again = f"{counted(since, 'run has', 'runs have')} had it since" if since else "no run has had it since"
    return f"{owner} {bug.key} was fixed on {day(bug.fixed_at)}, and {again}."


def _next_step(fared: RunsFared) -> str:
    """A cause that no run has had in the later half of the time may be over."""
    listed_causes, halfway = fared.costs.causes, (fared.since + fared.coverage.now) / 2
    unfiled = next((one for one in listed_causes if not one.example.bug and one.starts[0] >= halfway), None)
    if not unfiled:
        return ""
    return f"File a bug for {'the costliest cause' if unfiled is listed_causes[0] else _in_a_line(unfiled)}."


def _cost_finding(cost: CauseCost, fared: RunsFared, is_said: bool = False) -> Finding:
    """With `is_said`, the headline has its words, so it adds only the links."""
    example, change = cost.example, _change(cost, fared)
    data = {
        "runs": cost.runs,
        "pulls": cost.pulls,
        "hours": round(cost.hours, 1),
        "jobs": len(cost.jobs),
        "first": cost.starts[-1],
        "last": cost.starts[0],
        "trend": change or None,
        "runs_before": cost.runs_before if change else None,
        "reruns": msgspec.to_builtins(cost.reruns),
        "owner": causes.owner_of(example) or None,
        "bug": example.bug.key if example.bug else None,
    }
    where = example.seen[0].run.job if len(cost.jobs) == 1 else counted(len(cost.jobs), "job")
    details = (f"{_cost(cost)}, in {where}.", " ".join(_course(cost, fared)), _owner_and_bug(cost))
    return Finding(
        "cost",
        causes.what(example),
        causes.evidence_of(example),
        data,
        () if is_said else details,
        (*causes.bug_links(example), *causes.run_links([seen.run for seen in example.seen])),
        in_headline=is_said,
        short="The costliest cause",
        topic="onset" if change == "rising" or not cost.runs_before else "",
        unfiled=causes.unfiled(example),
    )


def _health_finding(fared: RunsFared) -> Finding:
    failing = sorted(
        ((job, counts) for job, counts in fared.jobs.items() if counts.failed),
        key=lambda one: (one[1].total < FEWEST_RUNS, -one[1].failed / one[1].total, -one[1].failed, one[0]),
    )[:MOST_JOBS]
    details = tuple(f"{job}: {counts.failed:,} of {counted(counts.total, 'run')} failed" for job, counts in failing)
    data = msgspec.to_builtins(fared.counts) | {"jobs": msgspec.to_builtins(dict(failing))}
    return Finding("health", "The jobs that fail most often", data=data, details=details, in_headline=not failing)


def _outage_finding(cause: SharedCause, fared: RunsFared) -> Finding:
    """One that is among the costliest causes is worded there."""
    what, data, now = shared_causes.what(cause), shared_causes.data_of(cause), fared.coverage.now
    if any(cost.key == cause.key for cost in fared.costs.causes):
        return Finding("shared-cause", what, data=data, in_headline=True)
    details = (shared_causes.spread(cause, now), shared_causes.state(cause, now))
    return Finding("shared-cause", what, data=data, details=details, links=shared_causes.run_links(cause))


def _picture(fared: RunsFared) -> Timeline | None:
    rows = [trends.Series(causes.label(one.example), one.starts, _cost(one)) for one in fared.costs.causes[:MOST_DRAWN]]
    if sum(len(row.starts) for row in rows) < 2:
        return None
    title, now = f"The costliest causes: {_title(fared)}", fared.coverage.now
    known_from = min(fared.known_from, *(row.starts[-1] for row in rows))
    return trends.trend(title, rows, fared.since, now, known_from, fared.known_until)
