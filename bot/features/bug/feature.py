"""Answers Jira keys and links, a component's queue and "which payload has", and declares the work of commenting."""

from collections.abc import Iterable

from bot.clients.sources import Sources
from bot.engine.feature import Ask, Feature, SlackCommand, Workflows
from bot.engine.question import BUG_QUEUE
from bot.features.bug.parsers.payload_question import parse_payload_question
from bot.features.bug.records import PayloadQuestion
from bot.formats.links import BugLink
from bot.model.report import Report


def _bug(link: BugLink, sources: Sources, ask: Ask) -> Iterable[Report]:
    from bot.features.bug.answer import triage_bug

    return triage_bug(link.key, sources, ask)


def _payload(asked: PayloadQuestion, sources: Sources) -> Iterable[Report]:
    from bot.features.bug.answer import triage_payload_question

    return triage_payload_question(asked, sources)


def _workflows() -> Workflows:
    from bot.features.bug import comment, polling

    return Workflows((comment, polling), schedules=(polling.due, polling.retries_due))


FEATURE = Feature(
    documents={BugLink: _bug},
    targets={PayloadQuestion: _payload},
    parse_target=parse_payload_question,
    commands=(
        SlackCommand(
            BUG_QUEUE,
            "<component>",
            "Its open CI bugs: still failing, ready to verify, duplicate, misfiled or gone quiet.",
            ("Networking / router",),
            examples_in_overview=False,
            takes_any_text=True,
        ),
    ),
    workflows=_workflows,
)
