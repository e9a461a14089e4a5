"""A verdict with several causes, such as a payload's, offered one cause at a time."""

from collections.abc import Callable

from msgspec.structs import replace

from bot.failures.key import failure_key
from bot.features.known.seen import causes_in
from bot.messages.known import title_of
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.errors import BadRequest
from bot.model.report import Report
from bot.render import slack as render
from bot.render.outline import line
from bot.text.wording import counted

MOST_CHOICES = 8
# Between an answer's id and the number of one of its causes.
CAUSE_MARK = "#"


def narrowed(report: Report, number: str) -> Report:
    """The report as if it had only this one of its causes, with the quote that it has for it."""
    causes = causes_in(report)
    if not (report.diagnosis and number.isdecimal() and int(number) < len(causes)):
        raise BadRequest("That verdict has no such cause.")
    failure = causes[int(number)]
    if failure == report.diagnosis.cause.failure:
        return replace(report, diagnosis=replace(report.diagnosis, other_failures=()), linked=())
    key = failure_key(failure)
    quotes = next((one.evidence for one in report.findings if key and one.data.get("key") == key), ())
    diagnosis = Diagnosis(report.diagnosis.category, Cause("unknown", failure), quotes)
    return replace(report, verdict=replace(report.verdict, evidence=quotes), diagnosis=diagnosis, linked=(), cause="")


def which_cause(answer_id: str, report: Report, button: Callable[[str], render.Block]) -> render.Message | None:
    """None if there is nothing to choose. `button` makes one from the id that stands for a cause."""
    if len(causes := causes_in(report)) < 2:
        return None
    more = f" The first {MOST_CHOICES} are:" if len(causes) > MOST_CHOICES else ""
    choices = [
        ([line(title_of(failure, ""))], button(f"{answer_id}{CAUSE_MARK}{number}"))
        for number, failure in enumerate(causes[:MOST_CHOICES])
    ]
    return render.choices(f"That has {counted(len(causes), 'cause')}. Which one do you mean?{more}", choices)
