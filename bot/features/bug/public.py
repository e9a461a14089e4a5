"""Answers an ask in an unrestricted comment, which must not get what the config opens to Slack."""

from collections.abc import Iterable

from bot.clients.repositories import in_public
from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.features.bug.answer import triage_bug
from bot.features.issue.answer import triage_issue
from bot.features.paste.answer import triage_pasted
from bot.features.payload.answer import triage_payload
from bot.features.pull.answer import triage_pull
from bot.features.regression.answer import triage_regression
from bot.features.run.answer import locate_run, triage_run
from bot.formats import links
from bot.model.errors import Unreadable
from bot.model.report import Report

# Stored tasks carry this kind of question.
IN_PUBLIC = "in_public"


def triage_in_public(question: Question, sources: Sources) -> Iterable[Report]:
    """A question with a `subject` names a test."""
    if question.subject:
        return [triage_regression(question.text, in_public(sources))]
    sources, found = in_public(sources), links.find_links(question.text)
    is_list = found and len(found) == len(question.text.split())
    is_first = is_list and not any(isinstance(link, links.RunLink) for link in found)
    match links.parse_target(question.text) or (found[0] if is_first else None):
        case links.PullLink() as pull:
            return triage_pull(pull, sources)
        case links.IssueLink() as issue:
            return [triage_issue(issue, sources)]
        case links.BugLink(key=key):
            return triage_bug(key, sources)
        case links.RunLink() as run:
            return triage_run(locate_run(run, sources), sources)
        case links.PayloadLink() as payload:
            return triage_payload(payload, sources)
        case links.SippyLink():
            return [triage_regression(question.text, sources)]
        case links.DeadLink(reason=reason):
            raise Unreadable(reason)
    return triage_pasted(question.text, sources)
