"""Words the causes that are hitting several PRs or jobs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bot.failures.sentences import cause_words
from bot.features.status.analysis import RECENT_SECONDS, CiStatus, SharedCause
from bot.messages.run.cause import LONGEST_CAUSE, cause_in_brief
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import clip, counted, duration, listed, sentence

MOST_LINKS = 5

_SUBJECT = Subject("status", "CI status")
_WINDOW = f"the last {duration(RECENT_SECONDS)}"
_RERUN = "If your run failed with this error, rerun it."
_ASK_FIRST = "If your run shows this error, give its link to learn whether a rerun can pass."


def not_a_run(url: str) -> str:
    return f"{url} does not lead to a run in the bucket."


def status_report(status: CiStatus, errors: Sequence[Unreadable]) -> Report:
    diagnosis = status.diagnosis
    unread = tuple(dict.fromkeys(Unread.because("Later runs", error) for error in errors))
    if not status.causes:
        summary = f"The bot has seen no cause hit several PRs or jobs in {_WINDOW}. That does not show that CI is well."
        return Report(
            Verdict(diagnosis.category, summary),
            unread=unread,
            subject=_SUBJECT,
            context=(*_others(status), _scope(status)),
            next_step="Give the link of a failed run, and the bot compares it with the runs around it.",
            diagnosis=diagnosis,
        )
    lead = status.causes[0]
    cause, place = _words(lead), _spread(lead, status.now)
    return Report(
        Verdict(diagnosis.category, f"{cause} {place}", diagnosis.evidence, diagnosis.confidence),
        findings=tuple(_finding(each, status.now, each is lead) for each in status.causes),
        unread=unread,
        subject=_SUBJECT,
        context=(_state(lead, status.now), *_others(status), _scope(status)),
        next_step=_RERUN if diagnosis.advice.action == "retest" else _ASK_FIRST,
        cause=cause,
        place=place,
        diagnosis=diagnosis,
    )


def _words(cause: SharedCause) -> str:
    if cause.found:
        return cause_in_brief(cause.found)
    return sentence(cause_words(cause.sightings[0].failure.error, LONGEST_CAUSE))


def _spread(cause: SharedCause, now: float) -> str:
    pulls = f" on {counted(len(cause.pulls), 'PR')}" if cause.pulls else ""
    runs = f"{counted(len(cause.sightings), 'run')} of {counted(len(cause.jobs), 'job')}{pulls}"
    return f"{runs}, since {_moment(cause.sightings[-1].at, now)}."


def _state(cause: SharedCause, now: float) -> str:
    last = f"last seen in a run of {_moment(cause.sightings[0].at, now)}"
    checked = f"the {counted(cause.jobs_checked, 'job')} checked" if len(cause.jobs) > 1 else "the job"
    if cause.state == "recovered":
        passing = len({run.job for run in cause.passes})
        where = f", in {passing} of {checked}" if passing < len(cause.jobs) else ""
        return f"Recovered: {last}, and {counted(len(cause.passes), 'later run has', 'later runs have')} passed{where}."
    if cause.state == "failing":
        return f"Not recovered: {last}, and no later run of {checked} has finished."
    if cause.later:
        return f"Not known to have recovered: {last}, and no later run of {checked} has passed."
    return f"Not known to have recovered: {last}, and later runs could not be read."


def _others(status: CiStatus) -> list[str]:
    over = sum(cause.state == "recovered" for cause in status.causes[1:])
    counts = {"not known to have recovered": len(status.causes[1:]) - over, "recovered": over}
    counts["less widespread and not checked"] = status.unchecked
    parts = [f"{count} {words}" for words, count in counts.items() if count]
    return [f"Other causes: {listed(parts)}."] if parts else []


def _scope(status: CiStatus) -> str:
    known = f"{counted(status.runs, 'failed run')} of {counted(status.jobs, 'job')}" if status.runs else "none"
    return (
        "The bot knows only the runs that it was asked about and those that it read beside them: "
        f"{known} with a clear error in {_WINDOW}."
    )


def _finding(cause: SharedCause, now: float, is_lead: bool) -> Finding:
    """The headline has the leading cause's words, so its finding adds only the links."""
    urls: dict[str, str] = {}
    for seen in cause.sightings:
        urls.setdefault(seen.pull.partition("/")[2] or seen.job, seen.url)
    links = [Link(clip(label, 100), url) for label, url in list(urls.items())[:MOST_LINKS]]
    links += [Link("a later pass", run.url) for run in cause.passes[:1]]
    data = {
        "state": cause.state,
        "since": cause.sightings[-1].at,
        "pulls": sorted(cause.pulls),
        "jobs": sorted(cause.jobs),
    }
    if is_lead:
        return Finding("shared-cause", _words(cause), data=data, links=tuple(links), in_headline=True)
    details = (_spread(cause, now), _state(cause, now))
    evidence = cause.found.diagnosis.evidence[:1] if cause.found else ()
    return Finding("shared-cause", _words(cause), evidence, data, details, tuple(links))


def _moment(at: float, now: float) -> str:
    moment, today = datetime.fromtimestamp(at, UTC), datetime.fromtimestamp(now, UTC).date()
    return f"{moment:%H:%M} UTC" if moment.date() == today else f"{moment:%F %H:%M} UTC"
