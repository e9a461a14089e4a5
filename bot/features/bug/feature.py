"""Answers Jira keys and links, and declares the workflows that comment on bugs."""

from bot.engine.feature import Feature, Workflows
from bot.features.bug.answer import triage_bug
from bot.formats.links import BugLink


def _workflows() -> Workflows:
    from bot.features.bug import comment, polling

    return Workflows((comment, polling), schedules=(polling.due, polling.retries_due))


FEATURE = Feature(
    documents={BugLink: lambda link, sources, ask: triage_bug(link.key, sources, ask)},
    workflows=_workflows,
)
