"""Takes the "Wrong?" form, and saves it as a correction and as a case to replay."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from bot.engine.feature import BadEntry, Order
from bot.engine.inbox import REPLIES, Work
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.slack_notice import tell
from bot.engine.slack_origin import SlackOrigin
from bot.engine.verdicts import question_of
from bot.engine.workflows import workflow
from bot.failures.build import failure_from_line
from bot.failures.key import failure_key
from bot.features.followup.fetch import read_excerpt, run_prints
from bot.features.followup.messages import corrections as messages
from bot.features.followup.records import VERDICT_WAS_RIGHT, Correction, ReplayCase, diagnosis_of
from bot.features.followup.store import Corrections
from bot.features.known.checking import refresh
from bot.formats.links import BugLink, parse_target
from bot.index.known.store import KnownIssues
from bot.model.privacy import PUBLIC, TextOrigin
from bot.model.report import Report
from bot.render.slack import notice
from bot.store.conversations import Conversations
from bot.text.masking import mask

CORRECT = Work("slack_correction", REPLIES)


class CorrectionOrder(Struct, frozen=True):
    origin: SlackOrigin
    answer_id: str
    correction: Correction


def correction_order(answer_id: str, entries: Mapping[str, str], origin: SlackOrigin) -> Order:
    if not any(entries.values()):
        raise BadEntry("line", messages.NOTHING_ENTERED)
    bug = parse_target(entries["bug"])
    if entries["bug"] and not isinstance(bug, BugLink):
        raise BadEntry("bug", messages.NOT_A_BUG)
    line, key = failure_from_line(entries["line"]).error, bug.key if isinstance(bug, BugLink) else ""
    correction = Correction(origin.user, origin.at, line, entries["advice"], key)
    return Order(CORRECT, CorrectionOrder(origin, answer_id, correction))


@workflow(CORRECT, only_step="store_correction")
def _store_correction(request_id: str, order: CorrectionOrder) -> None:
    if (report := runtime().answers.read(order.answer_id).report) is None:
        tell(order.origin, notice(TOO_OLD), request_id)
        return
    line, here = order.correction.line, TextOrigin("conversation", order.origin.channel)
    is_of_run = all(origin.kind in ("public", "repository") for origin in report.origins)
    stays_here = bool(line) and not (is_of_run and run_prints(line, report, runtime().sources))
    origins = (here,) if stays_here else report.origins if line else (PUBLIC,)
    correction = replace(order.correction, failure=diagnosis_of(report).cause.failure, origins=origins, is_ranked=True)
    if correction.bug.rpartition("-")[0] in runtime().settings.policy.jira.projects:
        refresh(correction.bug)  # so that a restricted one is not named
    if stays_here:
        Conversations(runtime().database).note_words(here.name)
    Corrections(runtime().database).put(order.answer_id, correction, _case(order.answer_id, report, correction))
    said = messages.saved(correction, bool(failure_key(correction.failure)), stays_here)
    if correction.bug and KnownIssues(runtime().database).bug(correction.bug).hidden:
        said += f" {messages.bug_not_named(correction.bug)}"
    tell(order.origin, notice(said), request_id)


def _case(answer_id: str, report: Report, correction: Correction) -> ReplayCase | None:
    """The correction as a case to replay, or None if it says nothing that a replay could check."""
    question = question_of(answer_id)
    if not question or correction.advice == VERDICT_WAS_RIGHT or not (correction.line or correction.advice):
        return None
    excerpt = read_excerpt(report, runtime().sources)
    return ReplayCase(question.kind, mask(question.text), correction.line, correction.advice, excerpt)
