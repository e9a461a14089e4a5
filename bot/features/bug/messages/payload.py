"""The answer to "which payload has this PR?"."""

from bot.formats.releases import cut_at
from bot.messages.known import day
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.payloads.records import Landing
from bot.text.wording import counted, duration


def unmerged_report(subject: Subject, is_open: bool) -> Report:
    said = "has not merged yet" if is_open else "was closed without merging"
    return Report(
        Verdict("unstarted" if is_open else "closed", f"No payload has it: the PR {said}.", (), "proven"),
        subject=subject,
    )


def landing_report(subject: Subject, merged_at: float, landing: Landing, controller: str) -> Report:
    data = {"stream": landing.stream, "payload": landing.tag or None, "accepted": landing.accepted or None}
    if not landing.tag:
        verdict = Verdict("running" if landing.is_awaited else "unknown", _not_found(landing, merged_at), (), "likely")
        finding = Finding("pull-payload", verdict.summary, data=data, in_headline=True)
        return Report(verdict, findings=(finding,), subject=subject)
    later = duration((cut_at(landing.tag) or merged_at) - merged_at)
    summary = f"First in {landing.tag}{f' ({landing.phase})' * bool(landing.phase)}, cut {later} after the merge."
    context = []
    if landing.phase and landing.accepted != landing.tag:
        accepted = f"The first accepted payload with it is {landing.accepted}."
        context.append(accepted if landing.accepted else "No payload with it has been accepted yet.")
    link = Link(landing.tag, f"{controller}/releasestream/{landing.stream}/release/{landing.tag}")
    finding = Finding("pull-payload", "Its page", data=data, links=(link,) * bool(landing.phase), in_headline=True)
    return Report(
        Verdict("merged", summary, (), "proven"), findings=(finding,), subject=subject, context=tuple(context)
    )


def _not_found(landing: Landing, merged_at: float) -> str:
    merged = f"It merged on {day(merged_at)}"
    if landing.is_pruned:
        return f"{merged}, before the oldest payload that {landing.stream} keeps, so the first one cannot be told."
    if not landing.checked:
        return f"Not in a payload yet. {merged}, and {landing.stream} has cut none since."
    lacking = f"{merged}, and is not in the next {counted(landing.checked, 'payload')} of {landing.stream}"
    if landing.is_awaited:
        return f"Not in a payload yet. {lacking}."
    return f"{lacking}, so its repository or its branch is probably not built into them."
