"""A bug report, and the messages around it."""

from collections.abc import Callable, Iterator, Sequence
from urllib.parse import urlencode

from bot.config.settings import Settings
from bot.failures.build import quote_of
from bot.features.known.messages.entries import bug_spans
from bot.features.known.records import AskedField, BugDraft, Frequency
from bot.index.known.records import KnownBug, KnownIssue, SeenFailure
from bot.messages.known import FILE_BUTTON, day, title_of
from bot.model.errors import BadRequest, TriageError, Unavailable, Unread
from bot.model.evidence import MOST_QUOTES
from bot.model.report import Report
from bot.render import jira as markup
from bot.render import markdown
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line, link
from bot.render.slack import URL_CHARACTERS
from bot.render.slack_forms import Form, FormField
from bot.text.wording import clip, counted, listed

CREATE = "Create it"
CREATE_ACTION = "create_bug"
# Slack wants the buttons of one block to have different actions.
TIE_ACTIONS = ("tie_to_bug", "tie_to_bug_2", "tie_to_bug_3")

CAUSE_FIELD = "cause"
CHOOSE_ONE = "Choose one of the causes."

JIRA_SEARCH = "Jira"
SIPPY_SEARCH = "Sippy's bugs for the test"

LONGEST_SUMMARY = 200
MOST_TESTS = 3
MOST_LINKS = 4

IS_A_BUG = "That verdict is about a bug, so there is nothing to file."
PRIVATE = (
    "That failure is from a private repository, so the bot will not put it in a bug. File a restricted one yourself."
)
NOT_ALLOWED = "You are not on the bot's list of people who may create bugs. Use the link to the prefilled form."
DRAFT_GONE = "That report is too old and is no longer stored. Ask again for a fresh one."


def summary(seen: SeenFailure) -> str:
    return clip(seen.title, LONGEST_SUMMARY)


def run_name(job: str, pull: str) -> str:
    return f"{job or 'a run'} on {pull.partition('/')[2]}" if pull else job or "a run"


def bug_text(seen: SeenFailure, often: Frequency | None, earlier: KnownIssue | None) -> list[Paragraph]:
    """The description, for Slack and Jira alike. Later lines matter less."""
    failure = seen.failure
    quotes = seen.evidence[:MOST_QUOTES] or tuple(filter(None, [quote_of(failure, "")]))
    quoted = [OutlineLine((Span(one.text), Span(one.source if one.url else "", "faint")), "quote") for one in quotes]
    newest = often.newest if often else ()
    links = [*seen.links, *(one for one in newest if one.url not in {given.url for given in seen.links})]
    paragraphs = [
        [*quoted, *_facts(seen, often, earlier)],
        [line(Span("Seen in", "bold")), *(bullet(link(one)) for one in links[:MOST_LINKS])] if links else [],
        _tests(failure.tests),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def offer(
    seen: SeenFailure,
    body: list[Paragraph],
    similar: Sequence[KnownBug],
    unread: Sequence[Unread],
    create_url: str,
    has_sippy: bool,
) -> list[Paragraph]:
    searched = _candidates(similar)
    searched += [line(Span(f"{item.source} could not be searched. {item.reason}", "faint")) for item in unread]
    form = _prefilled(body, create_url, lambda kept: {"summary": summary(seen), "description": markup.comment(kept)})
    nothing = line(f"{_nothing_found(seen, has_sippy)} Here is a report to file:")
    return [searched or [nothing], *_titled(seen, body), _open("the prefilled form", *form)]


def offer_for_github(
    seen: SeenFailure, body: list[Paragraph], similar: Sequence[KnownBug], repo: str
) -> list[Paragraph]:
    """`repo` is the `org/repo` whose issue it would be, or empty if that is not known."""
    opening = [*_candidates(similar), line("The bot does not search GitHub's issues. If none has this, file it:")]
    step = [line(Span("Next: ", "bold"), "open an issue in the repository that the job tests.")]
    if repo:
        page = f"https://github.com/{repo}/issues/new"
        form = _prefilled(body, page, lambda kept: {"title": summary(seen), "body": markdown.document(kept)})
        step = _open(f"a prefilled issue in {repo}", *form)
    return [opening, *_titled(seen, body), step]


def it_is(bug: KnownBug) -> str:
    return f"It is {bug.key}"


def form(draft: BugDraft, settings: Settings) -> Form:
    intro = f"The bot will create a public {settings.policy.jira.projects[0]} bug: {summary(draft.seen)}"
    return Form(FILE_BUTTON, CREATE, tuple(map(_form_field, draft.fields or ())), intro)


def which_cause(report: Report, settings: Settings) -> Form:
    """For a report that lists causes."""
    choices = {str(at): title_of(one.unfiled.failure, "") for at, one in enumerate(report.findings) if one.unfiled}
    field = FormField(CAUSE_FIELD, "Cause", choices=choices, initial=next(iter(choices), ""), required=True)
    return Form(FILE_BUTTON, "Next", (field,), "The bot looks for a bug first, and then shows the report to file.")


def needs_jiras_form(names: Sequence[str]) -> Paragraph:
    return [line(Span(f"The bot cannot create it, because Jira requires {listed(names)}.", "faint"))]


def filed_since(key: str) -> str:
    return f"It is already filed as {key}."


def already_filed(bug: KnownBug) -> Paragraph:
    return [line("It is already filed as ", *bug_spans(bug), f": {clip(bug.summary, 150)}" if bug.summary else ".")]


def created(bug: KnownBug, is_known: bool) -> Paragraph:
    return [line("Filed ", *bug_spans(bug), ". Verdicts with this cause will name it." if is_known else ".")]


def not_created(error: TriageError) -> str:
    if isinstance(error, BadRequest):
        return str(error)
    if isinstance(error, Unavailable):
        return f"The bug may not have been created. {error} Another click will not file it twice."
    return f"The bug was not created. {error} Click {CREATE} to try again, or use the link to the prefilled form."


def _titled(seen: SeenFailure, body: list[Paragraph]) -> list[Paragraph]:
    return [[line(Span(summary(seen), "bold")), *body[0]], *body[1:]]


def _open(what: str, url: str, is_whole: bool) -> Paragraph:
    rest = "" if is_whole else " The link cannot hold all of this text; paste the rest."
    return [line(Span("Next: ", "bold"), Span(f"open {what}", url=url), f".{rest}")]


def _nothing_found(seen: SeenFailure, has_sippy: bool) -> str:
    """Sippy lists a test's bugs only while they keep changing."""
    older = " Of the bugs that only name the test, it sees those changed in the last 14 days."
    return f"The bot found no open bug for this.{older if has_sippy and seen.failure.tests else ''}"


def _form_field(asked: AskedField) -> FormField:
    """Versions are listed newest first, and anything else by name."""
    field = asked.field
    choices = list(field.choices.items())
    choices = choices[::-1] if field.type == "version" else sorted(choices, key=lambda choice: choice[1].casefold())
    return FormField(field.id, field.name, choices=dict(choices), initial=asked.default, required=field.is_required)


def _facts(seen: SeenFailure, often: Frequency | None, earlier: KnownIssue | None) -> Iterator[OutlineLine]:
    facts = {"Component": seen.component or "not known", "Version": seen.release, "Step": seen.failure.place.step}
    yield line(" · ".join(f"{name}: {value}" for name, value in facts.items() if value))
    if often and often.runs > 1:
        pulls = f" on {counted(often.pulls, 'PR')}" if often.pulls else ""
        first, last = day(often.first_at), day(often.last_at)
        when = f"on {first}" if first == last else f"from {first} to {last}"
        yield line(f"At least {often.runs:,} runs of {counted(often.jobs, 'job')}{pulls} failed this way, {when}.")
    elif often:
        yield line(f"The bot has seen it in one run, on {day(often.first_at)}.")
    if earlier and earlier.bug.fixed_at:
        yield line("The same error was in ", *bug_spans(earlier.bug), f", fixed on {day(earlier.bug.fixed_at)}.")


def _tests(tests: Sequence[str]) -> Paragraph:
    """Whole names in quotes, since Sippy links a bug to the tests whose names it holds."""
    named = [OutlineLine((Span(clip(test, 500)), Span("")), "quote") for test in tests[:MOST_TESTS]]
    more = [line(f"and {len(tests) - MOST_TESTS:,} more")] if len(tests) > MOST_TESTS else []
    return [line(Span("Failed tests", "bold")), *named, *more] if tests else []


def _candidates(bugs: Sequence[KnownBug]) -> Paragraph:
    return [line("It may be filed already:"), *map(_candidate, bugs)] if bugs else []


def _candidate(bug: KnownBug) -> OutlineLine:
    return bullet(*bug_spans(bug), f": {clip(bug.summary, 120)}" if bug.summary else "")


def _prefilled(
    body: Sequence[Paragraph], page: str, fields: Callable[[Sequence[Paragraph]], dict[str, str]]
) -> tuple[str, bool]:
    """The link, and whether all of the text fits in it. It loses lines from the end of its longest paragraph."""
    kept = [list(paragraph) for paragraph in body]
    while True:
        url = f"{page}{'&' if '?' in page else '?'}{urlencode(fields(kept), safe='/:')}"
        if len(url) <= URL_CHARACTERS or not any(kept):
            return url, kept == list(body)
        max(kept, key=lambda paragraph: len(markup.comment([paragraph]))).pop()
