"""What someone wants to know, as plain data that can wait in a queue."""

from msgspec import Struct

from bot.formats.links import BugLink, IssueLink, JobLink, PullLink, RunLink, SippyLink, find_urls, parse_target
from bot.model.report import Subject

# As long as a Slack message can be.
LONGEST_MESSAGE = 40_000


class Question(Struct, frozen=True):
    """`kind` is a key of `bot.routing.answerers.ANSWERERS`. Only a bug's has the last two fields."""

    kind: str
    text: str
    subject: Subject | None = None
    fixed_at: float | None = None


def identity(question: Question) -> object:
    """The same for two questions that deserve one answer, such as two spellings of a link."""
    target = parse_target(question.text)
    if isinstance(target, RunLink):
        return question.kind, target.bucket, target.job, target.id
    return question.kind, type(target).__name__, target or question


def has_target(question: Question) -> bool:
    """Whether it says what it is about. A regression or a history can be named in plain words."""
    named = question.text and question.kind in ("regression", "history")
    return bool(named or any(map(parse_target, question.text.split())))


def about(question: Question, topic: str) -> Question:
    """The question, asked of another message."""
    if question.kind in ("triage", "regression"):
        return Question(question.kind, f"{topic}\n{question.text}".strip())
    link = next((url for url in find_urls(topic) if parse_target(url)), "")
    return Question(question.kind, f"{link} {question.text}".strip())


def described(question: Question) -> str:
    """A few words for "Looking at…". Pasted text is not repeated, since it has not been masked yet."""
    match parse_target(next(iter(question.text.split()), "")):
        case RunLink(job=job, id=run_id):
            return job or f"run {run_id}"
        case JobLink(job=job):
            return job
        case PullLink(repo=repo, number=number) | IssueLink(repo=repo, number=number):
            return f"{repo}#{number}"
        case BugLink(key=key):
            return key
        case SippyLink():
            return "that Sippy page"
    return "it"
