"""Adds known issues to any report, and learns them from reports about bugs. It reads the database and never Jira."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from bot.clients.access import showable_sightings
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.known.analysis import advice_given, best_of, failure_of_bug, may_be_shown, recalled
from bot.features.known.messages import recall as messages
from bot.features.known.messages.entries import title_of
from bot.features.known.records import KnownBug, KnownIssue, Recalled, SeenFailure
from bot.features.known.seen import described, own_bug
from bot.features.known.store import KnownIssues
from bot.features.run.analysis.advice import command_for, fitted
from bot.model.diagnosis import Diagnosis
from bot.model.failure import Failure
from bot.model.report import Report

MOST_FAILURES = 200
# The reports whose advice is about one run's failure.
_ADVISED = ("run", "text", "file")


def known_issues_of(failures: Iterable[Failure], sources: Sources) -> dict[Failure, KnownIssue]:
    """The known issue of each failure that has one, in one query. Its bug may be fixed: see `KnownBug.is_open`."""
    return _known(failures, KnownIssues(sources.database)) if sources.database else {}


def learn_from(report: Report, store: KnownIssues) -> None:
    if not ((bug := own_bug(report)) and report.diagnosis):
        return
    failure = failure_of_bug(report.diagnosis.as_ranked, report.linked, from_run=report.subject.kind == "run")
    if failure and not store.bug(bug).hidden:
        store.learn(described(failure, report), bug, time.time())


def _known(
    failures: Iterable[Failure], store: KnownIssues, but: str = "", diagnoses: Iterable[Diagnosis] = ()
) -> dict[Failure, KnownIssue]:
    """An entry's own text may be private, so each comes back in the words of the failure that it matched."""
    keys, now = {failure: key for failure in failures if (key := failure_key(failure))}, time.time()
    former = {one.cause.failure: one.former_keys for one in diagnoses}
    wanted = set(keys.values()).union(*former.values())
    shown = [issue for issue in store.with_keys(wanted) if may_be_shown(issue, now)]
    # A bug that a person has tied to the failure needs no other.
    settled = {issue.key for issue in shown if issue.bug.key == but and not issue.is_guess}
    others = [issue for issue in shown if issue.bug.key != but and issue.key not in settled]
    best = {failure: best_of(issue for issue in others if issue.key == key) for failure, key in keys.items()}
    for failure, earlier in former.items():
        unranked = (issue for issue in others if issue.key in earlier and not issue.seen.is_ranked)
        best[failure] = best.get(failure) or best_of(unranked)
    return {
        failure: replace(issue, seen=SeenFailure(failure, title_of(failure, ""), pull=issue.seen.pull))
        for failure, issue in best.items()
        if issue
    }


def _from_signatures(report: Report, sources: Sources, store: KnownIssues | None) -> dict[Failure, KnownIssue]:
    bugs = {signature.name: signature.bug for signature in sources.policy.signatures if signature.bug}
    found = {}
    for cause in (diagnosis.cause for diagnosis in (report.diagnosis, *report.linked) if diagnosis):
        if (key := bugs.get(cause.rule)) and key != own_bug(report):
            bug = store.bug(key) if store else KnownBug(key)
            if not bug.hidden and (bug.fixed_at or not bug.closed):
                seen = SeenFailure(cause.failure, described(cause.failure, report).title)
                found[cause.failure] = KnownIssue(failure_key(cause.failure), bug, seen, "signature")
    return found


def with_recalled_issues(report: Report, sources: Sources, store: KnownIssues | None) -> Report:
    own = report.diagnosis.failures if report.diagnosis else ()
    failures = [*own, *(diagnosis.cause.failure for diagnosis in report.linked)][:MOST_FAILURES]
    diagnoses = [diagnosis for diagnosis in (report.diagnosis, *report.linked) if diagnosis]
    issues = (_known(failures, store, own_bug(report), diagnoses) if store else {}) | _from_signatures(
        report, sources, store
    )
    found = {failure: _recalled(issues[failure], failure, report, sources) for failure in failures if failure in issues}
    if not found:
        return report
    if store and sources.database:
        for one in found.values():
            if (at := one.failed_at or time.time()) > one.issue.seen_at:
                store.seen_again(one.issue, at)
    lead = found.get(own[0]) if own else None
    # Beside a run's cause, failures too vague to key are taken for its effects.
    explains_all = all(failure in found for failure in own if failure_key(failure))
    several = report.subject.kind not in _ADVISED and len({failure_key(failure) for failure in failures} - {""}) > 1
    report = messages.with_recalled(report, list(found.values()), None if several else lead)
    return _advised(report, lead, explains_all) if lead and report.subject.kind in _ADVISED else report


def _recalled(issue: KnownIssue, failure: Failure, report: Report, sources: Sources) -> Recalled:
    """A report about many runs goes by the newest run in which the bot has seen the failure since the fix."""
    issue = replace(issue, seen=replace(issue.seen, title=described(failure, report).title))
    if report.run and report.diagnosis and failure in report.diagnosis.failures:
        return recalled(issue, report.run.started, report.run.job)
    if issue.bug.fixed_at and report.subject.kind not in _ADVISED:
        runs = showable_sightings(sources.memory.sightings(issue.key, issue.bug.fixed_at), sources)
        since = (recalled(issue, seen.at, seen.job) for seen in runs)
        if again := next((one for one in since if one.standing == "after-fix"), None):
            return again
    return recalled(issue, None, failure.place.job)


def _advised(report: Report, lead: Recalled, explains_all: bool) -> Report:
    assert report.diagnosis
    run, before = report.run, report.diagnosis
    advice = fitted(advice_given(lead, before.advice, run.pull.name if run and run.pull else "", explains_all), run)
    step = messages.next_step(lead, advice, run, explains_all)
    if advice != before.advice:
        owner = replace(before.owner, side="unknown") if before.owner.side == "change" else before.owner
        retest = replace(report.retest, advice=advice.action, command=command_for(advice, run))
        report = replace(report, retest=retest, diagnosis=replace(before, advice=advice, owner=owner))
    return replace(report, retest=replace(report.retest, reason=step), next_step="") if step else report
