"""A payload's report: the leading cause in the headline, and a paragraph for each cause."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from bot.features.payload.messages.picture import job_grid
from bot.features.payload.messages.steps import next_step, revert_text
from bot.formats.payload_names import is_dated
from bot.formats.releases import cut_at
from bot.messages.changes import reasons
from bot.messages.payload import blame_sentences, cause_sentence, onset_sentences, short_pull, short_tag
from bot.messages.run.cause import is_quoted_whole
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.report import CauseEntry, Finding, PayloadEntry, Report, Subject, SuspectEntry, Verdict
from bot.payloads.records import Blame, PayloadCause, PayloadTriage
from bot.text.wording import clip, counted, duration, listed

MOST_IN_HEADLINE = 3
MOST_JOBS_NAMED = 6
CI_STEPS = "https://github.com/openshift/release/commits/HEAD/ci-operator/step-registry"


def payload_report(triage: PayloadTriage, controller: str, asked_of_stream: bool = False) -> Report:
    payload = triage.payload
    report = _with_causes(triage, controller) if triage.causes else _without_causes(triage)
    return replace(
        report,
        subject=Subject("payload", payload.name, _page(controller, triage, payload.name)),
        context=(*report.context, *([_stream(triage)] if asked_of_stream else [])),
        payload=PayloadEntry(payload.name, payload.phase, tuple(map(_entry, triage.causes))),
    )


def _without_causes(triage: PayloadTriage) -> Report:
    payload = triage.payload
    passed, total = len(payload.blocking_in("Succeeded")), counted(len(payload.blocking), "blocking job")
    category, summary = {
        "Accepted": ("passed", f"Accepted: {passed} of {total} passed."),
        "Rejected": ("unknown", f"Rejected with no failed blocking job, so probably by hand. {passed} passed."),
        "Failed": ("build", "This payload could not be built, so no job ran."),
        "Pending": ("running", "This payload is still being built."),
    }.get(payload.phase, ("running", f"Still running: {passed} of {total} passed, and none has failed."))
    return Report(Verdict(category, summary, confidence="unknown" if category == "unknown" else "proven"))


def _with_causes(triage: PayloadTriage, controller: str) -> Report:
    lead, is_final = triage.causes[0], triage.causes[0].blame is not None
    cause, place = cause_sentence(lead, in_headline=True), _share(triage)
    verdict, diagnosis = Verdict("unknown", f"{cause} {place}"), None
    if lead.found:
        others = tuple(other.failure for other in triage.causes[1:] if other.failure)
        diagnosis = replace(lead.found.diagnosis, other_failures=others)
        verdict = Verdict(
            diagnosis.category,
            verdict.summary,
            diagnosis.evidence[:1],
            diagnosis.confidence,
            diagnosis.cause.rule,
            diagnosis.chosen_by,
        )
    progress = (
        [onset_sentences(lead, triage.payload.name), blame_sentences(lead)]
        if is_final
        else ["Looking for when it began, and why…"]
    )
    return Report(
        verdict,
        next_step(triage),
        findings=tuple(_findings(triage, controller)),
        unread=(*triage.unread, *_unread_runs(triage)),
        context=tuple(filter(None, [*progress, *_other_causes(triage)])),
        timeline=job_grid(triage) if is_final else None,
        cause=cause,
        place=place,
        diagnosis=diagnosis,
        quotes="repeats-cause" if lead.found and is_quoted_whole(lead.found) else "proof",
    )


def _share(triage: PayloadTriage) -> str:
    payload = triage.payload
    failed, pending = len(payload.blocking_in("Failed")), len(payload.blocking_in("Pending"))
    share = f"{len(triage.causes[0].jobs)} of {failed} failed jobs" if failed > 1 else "The one failed job"
    note = {"Accepted": "; accepted in spite of that", "Ready": f"; still running, with {pending} pending"}
    return f"{share}{note.get(payload.phase, '')}."


def _other_causes(triage: PayloadTriage) -> Iterator[str]:
    others = sorted(triage.causes[1:], key=lambda cause: cause.blame != Blame.BLAMED)
    for cause in others[: MOST_IN_HEADLINE - 1]:
        blamed = f" Probably {short_pull(cause.suspects[0].change.pull)}." if cause.blame == Blame.BLAMED else ""
        opening = f"Also, in {counted(len(cause.jobs), 'job')}:" if cause.found else "Also:"
        yield f"{opening} {clip(cause_sentence(cause), 140)}{blamed}"
    if rest := others[MOST_IN_HEADLINE - 1 :]:
        yield f"And {counted(len(rest), 'more cause')}."


def _stream(triage: PayloadTriage) -> str:
    stream = triage.stream
    if stream.accepted and not is_dated(stream.accepted):
        is_this = stream.accepted == triage.payload.name
        highest = f"This is the highest finished version in {stream.name}."
        return highest if is_this else f"The stream's last accepted payload is {stream.accepted}."
    if stream.hours_since_accepted is None:
        return f"This is the newest finished payload of {stream.name}, which lists no accepted one."
    age = duration(max(1, round(stream.hours_since_accepted)) * 3600)
    if stream.accepted == triage.payload.name:
        return f"This is the stream's newest finished payload, cut {age} ago."
    return f"The stream's last accepted payload, {short_tag(stream.accepted)}, was cut {age} ago."


def _findings(triage: PayloadTriage, controller: str) -> Iterator[Finding]:
    for number, cause in enumerate(triage.causes, 1):
        is_lead = number == 1
        details = (
            []
            if is_lead
            else [f"In {_jobs(cause)}", onset_sentences(cause, triage.payload.name), _blame_in_brief(cause)]
        )
        details += [f"Informing jobs show it too: {listed(cause.informing)}."] if cause.informing else []
        details += [
            f"{short_pull(match.change.pull)} ({clip(match.change.title, 80)}): {'; '.join(reasons(match))}."
            for match in cause.suspects
        ]
        yield Finding(
            "payload-cause",
            f"{'Cause 1' if triage.causes[1:] else 'It'} is in {_jobs(cause)}"
            if is_lead
            else f"Cause {number}: {cause_sentence(cause)}",
            cause.found.diagnosis.evidence[:1] if cause.found else (),
            {"key": cause.key, "blame": cause.blame},
            tuple(filter(None, details)),
            tuple(_links(cause, controller)),
        )
        if cause.blame == Blame.BLAMED and cause.onset and not cause.revert:
            yield revert_text(cause, _page(controller, triage, cause.onset.earliest))


def _blame_in_brief(cause: PayloadCause) -> str:
    """The suspects and their reasons are listed after it."""
    if cause.blame == Blame.BLAMED:
        revert = cause.revert and f", reverted by {short_pull(cause.revert.pull)} in {short_tag(cause.revert.tag)}"
        return f"Probably {short_pull(cause.suspects[0].change.pull)}{revert or ''}."
    return (
        "Not enough evidence to blame a PR. The closest:"
        if cause.suspects and not cause.revert
        else blame_sentences(cause)
    )


def _jobs(cause: PayloadCause) -> str:
    text = f"{listed([run.name for run in cause.runs], MOST_JOBS_NAMED)}."
    if cause.starved:
        text += f" It left too few results for {listed([run.name for run in cause.starved])}."
    return text


def _links(cause: PayloadCause, controller: str) -> Iterator[Link]:
    if cause.runs[0].url.startswith("https://"):
        yield Link("a run", cause.runs[0].url)
    yield from (Link(short_pull(match.change.pull), match.change.url) for match in cause.suspects)
    if not (onset := cause.onset) or not onset.clear or cause.blame in (Blame.OUTAGE, Blame.FLAKE):
        return
    if cause.found and (not cause.changes or cause.changes.pulls):
        label = f"all {counted(len(cause.changes.pulls), 'PR')}" if cause.changes else "changelog"
        yield Link(label, f"{controller}/changelog?from={onset.clear}&to={onset.earliest}")
    if cause.blame in (Blame.NO_PULLS, Blame.NO_MATCH):
        # Jobs run for up to a day after their payload is cut.
        since, until = _day(cut_at(onset.clear) or 0), _day((cut_at(onset.earliest) or 0) + 86_400)
        yield Link(
            "changes to CI steps", f"{CI_STEPS}?since={since}&until={until}" if is_dated(onset.clear) else CI_STEPS
        )


def _entry(cause: PayloadCause) -> CauseEntry:
    suspects = (
        SuspectEntry(match.change.pull, rank == 0 and cause.blame == Blame.BLAMED, tuple(reasons(match)))
        for rank, match in enumerate(cause.suspects)
    )
    return CauseEntry(cause_sentence(cause), cause.jobs, cause.first_payload, tuple(suspects))


def _unread_runs(triage: PayloadTriage) -> Iterator[Unread]:
    """One entry for each reason, naming the jobs."""
    jobs: dict[tuple[str, bool, bool], dict[str, None]] = defaultdict(dict)
    for run in (run for cause in triage.causes for run in (*cause.runs, *cause.starved)):
        for item in run.unread:
            jobs[item.reason, item.outage, bool(run.found)][run.name] = None
    for (reason, outage, is_part), names in jobs.items():
        which = listed(list(names), 2) if len(names) < 3 else counted(len(names), "job")
        yield Unread(f"a file or child run of {which}" if is_part else which, reason, outage)


def _page(controller: str, triage: PayloadTriage, tag: str) -> str:
    return f"{controller}/releasestream/{triage.stream.name}/release/{tag}"


def _day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"
