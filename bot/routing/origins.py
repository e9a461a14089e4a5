"""Where the words of a report's verdict came from."""

from bot.clients.access import run_origin
from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.formats.links import IssueLink, PullLink, parse_link
from bot.model.privacy import PUBLIC, TextOrigin
from bot.model.report import Report

# Reports that are made from their subject alone. A status, for one, quotes whichever runs its readers may see.
_SELF_CONTAINED = ("pull", "issue", "payload", "regression", "history")


def origins_of(report: Report, question: Question, sources: Sources) -> tuple[TextOrigin, ...]:
    """The origins of the text that a report repeats.

    The asker's own words count, unless they only named the target or the verdict is that of a run that they link.
    """
    run, subject = report.run, report.subject
    found = [TextOrigin("bug", report.bug)] if report.bug else []
    if isinstance(link := parse_link(subject.url or ""), PullLink | IssueLink):
        found.append(TextOrigin("repository", f"{link.org}/{link.repo}"))
    if run:
        found.append(run_origin(run.job, run.pull.name if run.pull else "", sources.policy))
        found += [run_origin(run.job, pull.name, sources.policy) for pull in run.other_pulls]
    elif subject.kind == "history":
        found.append(run_origin(subject.title, "", sources.policy))
    is_of_linked_run = subject.kind == "run" and subject.url is not None
    if not (report.bug or is_of_linked_run or (question.only_names_a_target and subject.kind in _SELF_CONTAINED)):
        found.append(sources.given)
    return tuple(origin for origin in dict.fromkeys(found) if origin != PUBLIC) or (PUBLIC,)
