"""Declares `/triage known`, the buttons for known issues and new bugs, and the look-up that every report gets."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from bot.config.settings import Settings
from bot.engine.feature import BadEntry, ButtonText, Feature, Order, SlackButton, SlackCommand, SlackForm, Workflows
from bot.engine.slack_origin import SlackOrigin
from bot.failures.key import failure_key
from bot.features.known.annotate import known_issues
from bot.features.known.messages import changes, entries, filing
from bot.features.known.records import BugDraft
from bot.features.known.seen import failure_in_report
from bot.messages import known as recall
from bot.model.errors import BadRequest
from bot.model.report import Report

if TYPE_CHECKING:
    from bot.render.slack_forms import Form
    from bot.store.database import Database

_RUN = "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/JOB/1975758174606594048"


def _is_unfiled(report: Report) -> bool:
    """Whether a run or a paste failed in a way that can be told again, is not the change's and has no bug yet."""
    if (
        not report.diagnosis
        or report.subject.kind not in ("run", "text")
        or report.retest.advice == "fix"
        or report.bug
    ):
        return False
    is_known = any(finding.rule == recall.KNOWN_CAUSE for finding in report.findings)
    return bool(failure_key(report.diagnosis.cause.failure)) and not is_known


def _known_button(report: Report, settings: Settings) -> ButtonText | None:
    """Not for a passing fault of CI's infrastructure, which seldom has a bug."""
    is_blip = report.verdict.category == "infrastructure" and report.retest.advice == "retest"
    return ButtonText(recall.KNOWN_BUTTON) if _is_unfiled(report) and not is_blip else None


def _file_button(report: Report, settings: Settings) -> ButtonText | None:
    """Not where the next step is a rerun, which shows whether a bug is needed."""
    return ButtonText(recall.FILE_BUTTON) if _is_unfiled(report) and report.retest.advice != "retest" else None


def _listed_button(report: Report, settings: Settings) -> ButtonText | None:
    return ButtonText(recall.FILE_BUTTON) if any(finding.unfiled for finding in report.findings) else None


def _listed_submitted(answer_id: str, entered: Mapping[str, str], origin: SlackOrigin) -> Order:
    from bot.features.known.orders import OFFER, OfferOrder

    if not (chosen := entered.get(filing.CAUSE_FIELD, "")).isdecimal():
        raise BadEntry(filing.CAUSE_FIELD, filing.CHOOSE_ONE)
    return Order(OFFER, OfferOrder(origin, answer_id, int(chosen)))


def _known_form(report: Report, settings: Settings) -> "Form":
    return entries.form(failure_in_report(report))


def _known_submitted(answer_id: str, entered: Mapping[str, str], origin: SlackOrigin) -> Order:
    from bot.features.known.orders import mark_known

    try:
        return mark_known(answer_id, entered[entries.BUG_FIELD], origin)
    except BadRequest as error:
        raise BadEntry(entries.BUG_FIELD, str(error)) from error


def _command(text: str, origin: SlackOrigin) -> Order:
    from bot.features.known.orders import known_command

    return known_command(text, origin)


def _file_clicked(answer_id: str, origin: SlackOrigin) -> Order:
    from bot.features.known.orders import file_bug

    return file_bug(answer_id, origin)


def _tie_clicked(value: str, origin: SlackOrigin) -> Order:
    from bot.features.known.orders import mark_known

    draft_id, _, bug = value.partition(" ")
    return mark_known(draft_id, bug, origin)


def _draft_to_create(draft_id: str, origin: SlackOrigin, database: "Database", settings: Settings) -> BugDraft:
    from bot.features.known.filing import draft_to_create

    return draft_to_create(draft_id, origin, database, settings)


def _create_submitted(draft_id: str, entered: Mapping[str, str], origin: SlackOrigin) -> Order:
    from bot.features.known.orders import CREATE, CreateOrder

    return Order(CREATE, CreateOrder(origin, draft_id, dict(entered)))


def _workflows() -> Workflows:
    from bot.features.known import change_notices, checking, commands, filing

    return Workflows((checking, commands, filing, change_notices), schedules=(checking.due, change_notices.due))


FEATURE = Feature(
    commands=(
        SlackCommand(
            "known",
            "add <run> <bug>",
            "Ties a failure to its bug, which later verdicts then name. Also list, remove, history and undo.",
            (f"add {_RUN} OCPBUGS-10924", "list", "remove OCPBUGS-10924", "history OCPBUGS-10924", "undo"),
            _command,
            examples_in_overview=False,
        ),
    ),
    buttons=(
        SlackButton("known_issue", on_verdict=_known_button, form=SlackForm(_known_form, _known_submitted)),
        SlackButton("file_bug", _file_clicked, _file_button),
        SlackButton("file_listed", on_verdict=_listed_button, form=SlackForm(filing.which_cause, _listed_submitted)),
        *(SlackButton(action, _tie_clicked) for action in filing.TIE_ACTIONS),
        SlackButton(filing.CREATE_ACTION, form=SlackForm(filing.form, _create_submitted, _draft_to_create)),
        SlackButton(changes.UNDO_ACTION, lambda change_id, origin: _command(f"undo {change_id}", origin)),
    ),
    annotate=known_issues,
    workflows=_workflows,
)
