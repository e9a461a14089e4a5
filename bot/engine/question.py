"""What someone wants to know, as plain data that can wait in a queue."""

from msgspec import Struct

from bot.formats.attachments import Attachment
from bot.formats.links import BugLink, IssueLink, JobLink, PayloadLink, PullLink, RunLink, SippyLink, parse_target
from bot.model.bug import BugFields
from bot.model.privacy import Audience
from bot.model.report import Subject

# As long as a Slack message can be.
LONGEST_MESSAGE = 40_000
# The kind of question whose text alone decides which feature answers it.
ANYTHING = "triage"
# The same, from a message with attachments.
ATTACHED = "attached"
# The same, asked in an unrestricted Jira comment.
IN_PUBLIC = "in_public"
# A bug's text, with its attachments and the runs that it links to.
BUG_TEXT = "bug"
# The open CI bugs of the component that the text names.
BUG_QUEUE = "bugs"
# What a text quotes of a failure. Its links are not followed, and Prow commands in it are left out.
QUOTED = "quoted"
# How one cause stands in a repository. Its text is the `org/repo` and the failure's key.
OUTAGE = "outage"
# How a repository stands. Its text is the `org/repo`, and perhaps a number of days, as in `1d`.
HEALTH = "health"


class Question(Struct, frozen=True):
    """One thing to analyze, and for whom.

    `kind` is one of those above, or one that a feature declares. Only a bug's has `subject`, `fixed_at` and `bug`.
    `audience` will read the answer. Without one, it is that of the kind, or else the team. One that is asked `in_bulk`,
    with many others, gets no second reader.
    """

    kind: str
    text: str
    subject: Subject | None = None
    fixed_at: float | None = None
    attachments: tuple[Attachment, ...] = ()
    audience: Audience | None = None
    bug: BugFields | None = None
    in_bulk: bool = False

    @property
    def only_names_a_target(self) -> bool:
        return not self.attachments and (not self.text or parse_target(self.text) is not None)


def identity(question: Question) -> object:
    """What a question is compared by: it is the same for two that deserve one answer, as two spellings of a link do."""
    target = None if question.attachments else parse_target(question.text)
    if isinstance(target, RunLink):
        return question.kind, question.audience, target.bucket, target.job, target.id
    return question.kind, question.audience, type(target).__name__, target or question


def described(question: Question, otherwise: str = "it") -> str:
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
        case PayloadLink(stream=stream, tag=tag):
            return tag or stream
        case SippyLink():
            return "that Sippy page"
    return otherwise
