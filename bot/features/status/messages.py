"""Words the causes that are hitting several PRs or jobs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.index.records import Coverage
from bot.index.standing import RECENT_SECONDS, SharedCause
from bot.messages.coverage import coverage_words
from bot.messages.run import shared_causes as words
from bot.model.diagnosis import Advice, Cause, Diagnosis, Owner
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import duration, listed

MOST_CAUSES = 10
MOST_OVERRIDES = 3

_WINDOW = f"the last {duration(RECENT_SECONDS)}"
_STATES = {
    "failing": "still failing",
    "unclear": "not known to have recovered",
    "intermittent": "coming and going",
    "recovered": "recovered",
}


def status_report(causes: Sequence[SharedCause], repo: str, coverage: Coverage, errors: Sequence[Unreadable]) -> Report:
    unread = tuple(dict.fromkeys(Unread.because("Later runs", error) for error in errors))
    if not causes:
        return _nothing_widespread(repo, coverage)
    lead, shown, now = causes[0], causes[:MOST_CAUSES], coverage.now
    diagnosis = _diagnosis(shown)
    cause, place = words.what(lead), words.spread(lead, now)
    standing = " ".join(filter(None, [words.state(lead, now), words.reruns_words(lead.reruns)]))
    return Report(
        Verdict(diagnosis.category, f"{cause} {place}", diagnosis.evidence, diagnosis.confidence),
        findings=(
            *(_finding(each, now, each is lead) for each in shown),
            *list(_overrides(shown, now))[:MOST_OVERRIDES],
        ),
        unread=unread,
        subject=_subject(repo),
        context=(standing, *_others(causes), coverage_words(coverage, repo)),
        next_step=words.next_step(lead),
        cause=cause,
        place=place,
        diagnosis=diagnosis,
    )


def ended_report(repo: str) -> Report:
    return Report(Verdict("recovered", "That cause has not been seen for two days."), subject=_subject(repo))


def _subject(repo: str) -> Subject:
    return Subject("status", repo or "CI status")


def _nothing_widespread(repo: str, coverage: Coverage) -> Report:
    """Only an index that is fresh and has read its runs can call CI well."""
    scopes = coverage.of(repo) if repo else coverage.scopes
    is_known = bool(scopes) and all(map(coverage.is_fresh, scopes)) and not coverage.unread
    if is_known:
        verdict = Verdict("passed", f"No cause has hit several PRs or jobs in {_WINDOW}.", confidence="likely")
    else:
        seen = f"The bot has seen no cause hit several PRs or jobs in {_WINDOW}."
        verdict = Verdict("unknown", f"{seen} That does not show that CI is well.")
    follow = "" if scopes else f' "watch {repo or "<org/repo>"}" has it follow every run.'
    return Report(
        verdict,
        subject=_subject(repo),
        context=(coverage_words(coverage, repo),),
        next_step=f"Give the link of a failed run, and the bot compares it with the runs around it.{follow}",
        diagnosis=Diagnosis(verdict.category, Cause("none-seen")),
    )


def _diagnosis(causes: Sequence[SharedCause]) -> Diagnosis:
    lead = causes[0]
    is_over = lead.state == "recovered"
    return Diagnosis(
        "recovered" if is_over else "outage",
        Cause(lead.state, lead.failure),
        lead.found.diagnosis.evidence[:1] if lead.found else (),
        "likely",
        Advice(words.advice_on(lead), lead.state),
        lead.found.diagnosis.owner if lead.found else Owner(),
        other_failures=tuple(cause.failure for cause in causes[1:]),
    )


def _others(causes: Sequence[SharedCause]) -> list[str]:
    counts = Counter(_STATES[cause.state] for cause in causes[1:])
    return [f"Other causes: {listed([f'{count} {state}' for state, count in counts.items()], 4)}."] if counts else []


def _finding(cause: SharedCause, now: float, is_lead: bool) -> Finding:
    """The headline has the leading cause's words, so its finding adds only the links."""
    data, links, unfiled = words.data_of(cause), words.run_links(cause), words.unfiled(cause)
    if is_lead:
        return Finding(
            "shared-cause",
            words.what(cause),
            data=data,
            links=links,
            in_headline=True,
            unfiled=unfiled,
            short="Where it happened",
        )
    details = tuple(filter(None, [words.spread(cause, now), words.state(cause, now), words.reruns_words(cause.reruns)]))
    evidence = cause.found.diagnosis.evidence[:1] if cause.found else ()
    return Finding("shared-cause", words.what(cause), evidence, data, details, links, unfiled=unfiled)


def _overrides(causes: Sequence[SharedCause], now: float) -> Iterator[Finding]:
    for cause in causes:
        if cause.found and cause.stops_everyone and (jobs := cause.blocked_jobs):
            contexts = [next(run.required_as for run in runs if run.required_as) for runs in jobs]
            runs = sorted((run for runs in jobs for run in runs), key=lambda run: run.started)
            pulls = {run.source: Link(run.pull.partition("/")[2] or run.job, run.url) for run in runs}
            bug = Link(cause.bug.key, cause.bug.url) if cause.bug else None
            yield words.override_request(contexts, cause.found, list(pulls.values()), runs[0].started, bug, now)
