"""Works out what a question is about and answers it, in one report or in several that each improve on the last."""

import re
from collections.abc import Callable, Iterator

from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.features.bug.answer import triage_bug, triage_bug_text
from bot.features.history.answer import triage_history
from bot.features.issue.answer import triage_issue
from bot.features.paste.answer import triage_pasted
from bot.features.paste.text import NOTHING_FOUND, analyze_text
from bot.features.pull.answer import triage_pull, triage_retest
from bot.features.regression.answer import triage_regression
from bot.features.run.answer import locate_run, triage_run, triage_run_intervals
from bot.formats import links
from bot.formats.links import BugLink, DeadLink, IssueLink, JobLink, PullLink, RunLink, SippyLink, Target
from bot.model.errors import BadRequest, Unreadable
from bot.model.report import Report

NO_TEXT = "There is nothing here to look at. Give a Prow link, a PR, a bug key or the failing lines."


def answer(question: Question, sources: Sources) -> Iterator[Report]:
    if not question.text.strip():
        raise Unreadable(NO_TEXT)
    return ANSWERERS[question.kind](question, sources)


def _anything(question: Question, sources: Sources) -> Iterator[Report]:
    target = links.parse_target(question.text) or _mentioned(question.text, sources)
    if target:
        return _linked(target, sources)
    if len(question.text.split()) == 1 and "://" in question.text:
        raise Unreadable(links.UNKNOWN_LINK)
    return triage_pasted(question.text, sources)


def _mentioned(text: str, sources: Sources) -> Target | None:
    """The one thing that a sentence such as "why is OCPBUGS-1 red?" is about. Linked runs are read with the text."""
    found = links.find_links(text)
    if any(isinstance(link, RunLink) for link in found):
        return None
    keys = re.findall(r"\b[A-Z][A-Z0-9]{1,19}-[0-9]{1,9}\b", text)
    found += [BugLink(key) for key in keys if key.rpartition("-")[0] in sources.policy.jira.projects]
    return found[0] if found and analyze_text(text, sources.policy).verdict == NOTHING_FOUND.verdict else None


def _linked(target: Target, sources: Sources) -> Iterator[Report]:
    match target:
        case RunLink():
            yield from triage_run(locate_run(target, sources), sources)
        case PullLink():
            yield from triage_pull(target, sources)
        case BugLink():
            yield from triage_bug(target.key, sources)
        case IssueLink():
            yield triage_issue(target, sources)
        case JobLink():
            yield triage_history(target.job, sources, target.bucket)
        case SippyLink():
            yield triage_regression(target.url, sources)
        case DeadLink():
            raise Unreadable(target.reason)


def _intervals(question: Question, sources: Sources) -> Iterator[Report]:
    first, *rest = question.text.split(maxsplit=1)
    target = links.parse_target(first)
    if isinstance(target, RunLink):
        yield triage_run_intervals(target, "".join(rest).strip("\"'`"), sources)
    elif isinstance(target, DeadLink) or (rest and not target):
        yield from _anything(question, sources)
    else:
        raise BadRequest("Intervals belong to one job run; give its Prow link first, then part of a test's name.")


def _regression(question: Question, sources: Sources) -> Iterator[Report]:
    if isinstance(target := links.parse_target(question.text), BugLink):
        yield from triage_bug(target.key, sources)
    else:
        yield triage_regression(question.text, sources)


def _history(question: Question, sources: Sources) -> Iterator[Report]:
    target = links.parse_target(question.text)
    if isinstance(target, JobLink | RunLink) and target.job:
        yield triage_history(target.job, sources, target.bucket)
    elif links.is_name(question.text):
        yield triage_history(question.text, sources)
    else:
        raise BadRequest("Give a job's full name, or a Prow link to it or to one of its runs.")


def _retest(question: Question, sources: Sources) -> Iterator[Report]:
    target = links.parse_target(question.text) or next(iter(links.find_links(question.text)), None)
    if isinstance(target, PullLink):
        return triage_retest(target, sources)
    if isinstance(target, RunLink | DeadLink):
        return _linked(target, sources)
    raise BadRequest("Give a link to a pull request or to one of its job runs.")


ANSWERERS: dict[str, Callable[[Question, Sources], Iterator[Report]]] = {
    "triage": _anything,
    "intervals": _intervals,
    "regression": _regression,
    "history": _history,
    "retest": _retest,
    "bug": triage_bug_text,
}
