"""The "Wrong?" form, and a correction as later verdicts show it."""

from datetime import UTC, datetime

from bot.features.followup.records import VERDICT_WAS_RIGHT, Correction
from bot.model.evidence import Link
from bot.model.report import Finding, Report
from bot.render.slack_forms import Form, FormField
from bot.text.wording import clip

NOTHING_ENTERED = "Fill in at least one field, or close the form. Your click is already recorded."
NOT_A_BUG = "Give one bug's key or link, such as OCPBUGS-12345."
CREDIT = "Corrected by"

_ADVICE = {
    "retest": "Retest: a rerun will probably pass",
    "wait": "Wait: a rerun will fail until something else changes",
    "fix": "Fix: the change is at fault",
    "override": "Override: it is broken for everyone",
    "none": "None: no rerun applies",
    VERDICT_WAS_RIGHT: "The verdict is right: stop showing earlier corrections",
}
_SHOULD = {
    "retest": "a rerun will probably pass",
    "wait": "a rerun will fail until something else changes",
    "fix": "the change is at fault",
    "override": "it is broken for everyone and needs an override",
    "none": "no rerun applies",
}


def wrong_form(report: Report) -> Form:
    fields = (
        FormField("line", "Which line was the cause?", "Paste it from the log.", multiline=True),
        FormField("advice", "What should the advice have been?", choices=_ADVICE),
        FormField("bug", "Which bug is it?", "A Jira key or link."),
    )
    shown = (
        "What you add here shows on later verdicts on this failure: in Slack with your name, and in Jira without. "
        "A line that the bot does not find in the run is quoted only in this conversation."
    )
    return Form("What was wrong?", "Save", fields, f'The bot said: "{clip(report.verdict.summary, 200)}" {shown}')


def saved(correction: Correction, is_recognizable: bool, stays_here: bool) -> str:
    if correction.advice == VERDICT_WAS_RIGHT:
        return "Saved. Later verdicts on this failure will show no earlier correction."
    if is_recognizable:
        line = " Your line is quoted only in this conversation." if stays_here else ""
        return f"Saved. Later verdicts on this failure will show your correction.{line}"
    return (
        "Saved for the people who maintain the bot's rules. It will not show on later verdicts, "
        "because this one has no error that is specific enough to recognize."
    )


def bug_not_named(key: str) -> str:
    return f"{key} is restricted or does not exist, so it will not be named."


def correction_finding(correction: Correction, leads: bool, is_line_private: bool, bug_url: str) -> Finding:
    """`leads` says that it is about the verdict's own cause. It names nobody, since reports also go to Jira."""
    claims = [
        correction.line and f'the cause is "{clip(correction.line, 200)}"',
        "the cause is another line, which was given in private" if is_line_private else "",
        _SHOULD.get(correction.advice),
        correction.bug and f"the bug is {correction.bug}",
    ]
    about = "this failure" if leads else f'"{clip(correction.failure.error, 100)}"'
    day = f"{datetime.fromtimestamp(correction.at, UTC):%-d %b}"
    return Finding(
        "correction",
        f"On {day} a reader corrected a verdict on {about}: {'; '.join(filter(None, claims))}.",
        data={"line": correction.line, "advice": correction.advice, "bug": correction.bug, "at": correction.at},
        links=(Link(correction.bug, bug_url),) if bug_url else (),
        in_headline=leads,
        topic="aside",
    )
