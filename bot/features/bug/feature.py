"""Answers Jira keys and links, and declares the workflows that comment on bugs."""

from bot.engine.feature import Feature, QuestionKind, Workflows
from bot.features.bug.answer import BUG_TEXT, IN_PUBLIC, triage_bug, triage_bug_text
from bot.formats.links import BugLink
from bot.model.privacy import WORLD


def _workflows() -> Workflows:
    from bot.features.bug import comment, polling

    return Workflows((comment, polling), schedules=(polling.due, polling.retries_due))


FEATURE = Feature(
    questions={
        BUG_TEXT: QuestionKind(triage_bug_text, audience=WORLD),
        IN_PUBLIC: QuestionKind(lambda _question, _sources: None, audience=WORLD),
    },
    targets={BugLink: lambda link, sources: triage_bug(link.key, sources)},
    workflows=_workflows,
)
