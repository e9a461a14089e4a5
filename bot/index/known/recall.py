"""Looks failures up among the known issues. It reads the database and never Jira.

With no database, nothing of SQLAlchemy's is loaded.
"""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.access import may_show
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.index.known.matching import advice_given, best_of, may_be_shown, may_duplicate, recalled, release_in
from bot.index.known.records import KnownBug, KnownIssue, KnownRecall, Occurrence, Recalled, SeenFailure
from bot.index.opening import stored
from bot.index.sightings import sightings_of
from bot.model.errors import Unavailable
from bot.model.failure import Failure
from bot.runs.advice import fitted

if TYPE_CHECKING:
    from bot.index.known.store import KnownIssues
    from bot.store.database import Database

MOST_FAILURES = 200

_ANYWHERE = Occurrence(None)


def known_issues_of(failures: Iterable[Failure], database: "Database | None") -> dict[Failure, KnownIssue]:
    """The known issue of each failure that has one, in one query. Its bug may be fixed: see `KnownBug.is_open`."""
    return _known(failures, store) if (store := _store(database)) else {}


def recall_known(met: Occurrence, sources: Sources) -> KnownRecall:
    """From the database and the team's signatures. The command line only reads, and only a database that exists."""
    if not met.diagnoses:
        return _recall(met, sources, None)
    try:
        with stored(sources, "triage_known") as database:
            return _recall(met, sources, _store(database))
    except Unavailable:
        return replace(_recall(met, sources, None), is_unread=True)


def _store(database: "Database | None") -> "KnownIssues | None":
    if not database:
        return None
    from bot.index.known.store import KnownIssues

    return KnownIssues(database)


def tied_to(bugs: Iterable[str], sources: Sources) -> SeenFailure | None:
    """The failure that a person last tied to the first of these bugs that has one, if the audience may see its text."""
    with stored(sources, "triage_known") as database:
        store = _store(database)
        tied = [one.seen for bug in bugs if store and bug for one in store.of_bug(bug) if not one.is_guess]
    return next((seen for seen in tied if may_show(seen.origins, sources)), None)


def _recall(met: Occurrence, sources: Sources, store: "KnownIssues | None") -> KnownRecall:
    own = met.diagnosis.failures if met.diagnosis else ()
    failures = [*own, *(diagnosis.cause.failure for diagnosis in met.linked)][:MOST_FAILURES]
    issues = (_known(failures, store, met) if store else {}) | _from_signatures(met, sources, store)
    found = {failure: _recalled(issues[failure], failure, met, sources) for failure in failures if failure in issues}
    if not found:
        return KnownRecall()
    if store and sources.database:
        for one in found.values():
            if (at := one.failed_at or time.time()) > one.issue.seen_at:
                store.seen_again(one.issue, at)
    several = not met.is_one_run and len({failure_key(failure) for failure in failures} - {""}) > 1
    lead = found.get(own[0]) if own and not several else None
    # Beside a run's cause, failures too vague to key are taken for its effects.
    explains_all = all(failure in found for failure in own if failure_key(failure))
    advice = None
    if lead and met.diagnosis and met.is_one_run:
        pull = met.run.pull.name if met.run and met.run.pull else ""
        advice = fitted(advice_given(lead, met.diagnosis.advice, pull, explains_all), met.run)
    return KnownRecall(tuple(found.values()), lead, explains_all, advice)


def _known(failures: Iterable[Failure], store: "KnownIssues", met: Occurrence = _ANYWHERE) -> dict[Failure, KnownIssue]:
    """The best entry for each failure. Its own text may be private, so it holds that failure instead."""
    keys, now = {failure: key for failure in failures if (key := failure_key(failure))}, time.time()
    former = {one.cause.failure: one.former_keys for one in met.diagnoses}
    wanted = set(keys.values()).union(*former.values())
    shown = [issue for issue in store.with_keys(wanted) if may_be_shown(issue, now)]
    # A bug that a person has tied to the failure needs no other.
    settled = {issue.key for issue in shown if met.bug and issue.bug.key == met.bug.key and not issue.is_guess}
    others = [issue for issue in shown if issue.key not in settled and _may_cover(issue, met.bug)]

    def release(failure: Failure) -> str:
        return met.bug.release if met.bug else release_in(met.run.job if met.run else failure.place.job)

    best = {
        failure: best_of((one for one in others if one.key == key), release(failure)) for failure, key in keys.items()
    }
    for failure, earlier in former.items():
        unranked = (issue for issue in others if issue.key in earlier and not issue.seen.is_ranked)
        best[failure] = best.get(failure) or best_of(unranked, release(failure))
    return {
        failure: replace(issue, seen=SeenFailure(failure, "", pull=issue.seen.pull))
        for failure, issue in best.items()
        if issue
    }


def _may_cover(issue: KnownIssue, bug: KnownBug | None) -> bool:
    return bug is None or (issue.bug.key != bug.key and (not issue.is_guess or may_duplicate(bug, issue.bug)))


def _from_signatures(met: Occurrence, sources: Sources, store: "KnownIssues | None") -> dict[Failure, KnownIssue]:
    bugs = {signature.name: signature.bug for signature in sources.policy.signatures if signature.bug}
    found = {}
    for cause in (diagnosis.cause for diagnosis in met.diagnoses):
        if (key := bugs.get(cause.rule)) and not (met.bug and key == met.bug.key):
            bug = store.bug(key) if store else KnownBug(key)
            if not bug.hidden and (bug.fixed_at or not bug.closed):
                seen = SeenFailure(cause.failure, "")
                found[cause.failure] = KnownIssue(failure_key(cause.failure), bug, seen, "signature")
    return found


def _recalled(issue: KnownIssue, failure: Failure, met: Occurrence, sources: Sources) -> Recalled:
    """How the failure stands to the bug's fix. Many runs go by the newest in which it was seen since then."""
    if met.run and met.diagnosis and failure in met.diagnosis.failures:
        return recalled(issue, met.run.started, met.run.job)
    if issue.bug.fixed_at and not met.is_one_run:
        runs = sightings_of(failure, sources, issue.bug.fixed_at)
        since = (recalled(issue, seen.run.started, seen.run.job) for seen in runs)
        if again := next((one for one in since if one.standing == "after-fix"), None):
            return again
    return recalled(issue, None, failure.place.job)
