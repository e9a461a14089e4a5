"""Answers Jira keys and links, and declares the workflows that comment on bugs."""

from bot.clients.repositories import in_public
from bot.engine.feature import Feature, QuestionKind, Workflows
from bot.features.bug.answer import BUG_TEXT, triage_bug, triage_bug_text
from bot.features.bug.public import IN_PUBLIC, triage_in_public
from bot.formats.links import BugLink


def _workflows() -> Workflows:
    from bot.features.bug import comment, polling

    return Workflows((comment, polling), schedules=(polling.due, polling.retries_due))


FEATURE = Feature(
    questions={
        BUG_TEXT: QuestionKind(lambda question, sources: triage_bug_text(question, in_public(sources))),
        IN_PUBLIC: QuestionKind(triage_in_public),
    },
    targets={BugLink: lambda link, sources: triage_bug(link.key, sources)},
    workflows=_workflows,
)
