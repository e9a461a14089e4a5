"""Answers Jira keys and links, and declares the workflows that comment on bugs."""

from bot.engine.feature import Feature, QuestionKind, Workflows
from bot.features.bug.answer import BUG_TEXT, triage_bug, triage_bug_text
from bot.formats.links import BugLink


def _workflows() -> Workflows:
    from bot.features.bug import comment, polling

    return Workflows((comment, polling), schedules=(polling.due,))


FEATURE = Feature(
    questions={BUG_TEXT: QuestionKind(triage_bug_text)},
    targets={BugLink: lambda link, sources: triage_bug(link.key, sources)},
    workflows=_workflows,
)
