"""Replies to `known add`, `list` and `remove`."""

from collections.abc import Mapping, Sequence

from bot.features.known.records import KnownRequest
from bot.index.known.records import KnownBug, KnownIssue, SeenFailure
from bot.messages.known import KNOWN_BUTTON, LONGEST_TITLE, day
from bot.model.failure import Failure
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.render.slack_forms import Form, FormField
from bot.text.wording import clip, counted, listed

BUG_FIELD = "bug"
MOST_IN_SLACK = 12

HISTORY_IS_IN_SLACK = "The history of the known issues names people, so it and undo are in Slack."
NO_FAILURE = "That has no failure with an error line or a failed test; give a failed run, or paste its error."


def none_for(bug: str) -> str:
    return f"No known issue names {bug}. To add its failure, comment: /triage known"


def several_causes(count: int) -> str:
    return f"That has {count} different failures; give the link of one run that has the failure you mean."


def too_vague(failure: Failure) -> str:
    said = f'Its error, "{clip(failure.error, 150)}", is one that unrelated faults print too'
    return (
        f"That failure is too vague to recognize again. {said if failure.error else 'No line says why it failed'}. "
        "Paste a more exact line from its log in place of the run, or write a signature for it."
    )


def outside_projects(key: str, projects: Sequence[str]) -> str:
    return f"{key} is not in {' or '.join(projects)}; check the key, or add its project to jira.projects."


def restricted(key: str) -> str:
    return f"{key} is restricted, and the bot names only public bugs, so nothing was added."


def closed_unfixed(bug: KnownBug) -> str:
    return f"{bug.key} was closed without a fix, so nothing was added; name an open bug."


def no_such_entry(name: str) -> str:
    return f"No known issue has {name}; see known list."


def several_entries(name: str, count: int) -> str:
    return (
        f"{count:,} known issues have ids that start with {name}, so none was removed; give a whole id from known list."
    )


def bug_spans(bug: KnownBug) -> tuple[Span, str]:
    return Span(bug.key, url=bug.url or None), f" ({bug.status})" if bug.status else ""


def added(seen: SeenFailure, bug: KnownBug, replaced: Sequence[str], unread: str) -> Paragraph:
    instead = f", in place of {listed(replaced)}" if replaced else ""
    then = "It is marked as fixed, so a later run with this cause will be flagged" if bug.fixed_at else ""
    return [
        line("Known issue ", *bug_spans(bug), f"{instead}: ", Span(clip(seen.title, LONGEST_TITLE), "bold")),
        line(f"{then or 'Verdicts with this cause will name it, in any job'}."),
        *([line(Span(f"The bug was not checked. {unread}", "faint"))] if unread else []),
    ]


def removed(request: KnownRequest, count: int) -> Paragraph:
    return [line(f"Removed {counted(count, 'known issue')} with {request.bug or f'the id {request.text}'}.")]


def listing(issues: Sequence[KnownIssue], names: Mapping[str, str], most: int | None = None) -> list[Paragraph]:
    """`names` has people's names by their Slack ids."""
    if not issues:
        return [[line("There are no known issues. Add one with ", Span("known add <run> <bug>", "code"), ".")]]
    shown = issues[:most]
    rest = [line(f"{len(issues) - len(shown):,} more are in ", Span("ci-triage known list", "code"), ".")]
    heading = line(Span(counted(len(issues), "known issue"), "bold"))
    entries = [_entry(issue, names.get(issue.added_by, issue.added_by)) for issue in shown]
    return [[heading, *entries, *(rest if len(shown) < len(issues) else [])]]


def form(seen: SeenFailure) -> Form:
    field = FormField(BUG_FIELD, "Its bug", "A key or a link, such as OCPBUGS-12345", required=True)
    return Form(KNOWN_BUTTON, "Save", (field,), f"Verdicts with this cause will name the bug: {seen.title}")


def _entry(issue: KnownIssue, added_by: str) -> OutlineLine:
    who = "probably, from the bug's text" if issue.is_guess else f"added by {added_by}"
    lapsed = "fixed, and watched for a return · " if issue.bug.fixed_at else ""
    facts = f" · {lapsed}{who} on {day(issue.added_at)} · last seen {day(issue.seen_at)} · "
    title = issue.seen.title or issue.bug.summary or "an error that was given in private"
    return bullet(*bug_spans(issue.bug), f": {clip(title, 100)}", Span(facts, "faint"), Span(issue.id, "code"))
