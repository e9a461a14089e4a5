"""What a feature declares in its feature.py, and what the engine needs of routing.

The command line loads every declaration, so a feature.py imports its workflows, and with them DBOS, inside functions.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.config.prow import Prows
from bot.config.settings import Settings
from bot.engine.question import Question
from bot.engine.slack_origin import SlackOrigin
from bot.model.errors import BadRequest
from bot.model.privacy import Audience
from bot.model.report import Addition, Report

if TYPE_CHECKING:
    from bot.engine.inbox import Submission, Work
    from bot.render.slack_forms import Form
    from bot.store.database import Database


class Order(NamedTuple):
    """A workflow to run for a Slack request, and its argument."""

    work: "Work"
    details: object


# Gets what was typed, or a button's value. It does no I/O, and raises BadRequest to answer at once.
OrderParser = Callable[[str, SlackOrigin], Order]
# Gets what follows a command's name under a verdict, with the answer's id and report. None leaves the verdict aside.
UnderVerdict = Callable[[str, str, Report, SlackOrigin], Order | None]
# Has routing answer a question about a text that a feature has fetched.
Ask = Callable[[Question, Sources], Iterable[Report]]


class QuestionKind(NamedTuple):
    """One kind of question, and how it is answered.

    `answer` gives reports that each improve on the last, or None to have the text treated as any other.
    `named_in_words`: its subject may be named without a link. `reads_text`: it can use all of a thread's first message,
    and not only the link there. `audience` reads the answers to questions that name none. `one_target`: it takes a
    single link or name, so it is asked once for each in a list. `is_lookup`: it looks inside a run, takes its words as
    they were typed, and does not replace a thread's verdict.
    """

    answer: Callable[[Question, Sources], Iterable[Report] | None]
    named_in_words: bool = False
    reads_text: bool = False
    audience: Audience | None = None
    one_target: bool = False
    is_lookup: bool = False


class SlackCommand(NamedTuple):
    """A word after `/triage`, with its help. Without `parse`, it asks the kind of question that has its name.

    Text that reads as a log is a paste that happens to start with the word, unless the command `takes_any_text`.
    With `under_verdict`, a mention in a verdict's thread need not say what it is about.
    """

    name: str
    usage: str
    summary: str
    examples: tuple[str, ...]
    parse: OrderParser | None = None
    needs_argument: bool = True
    examples_in_overview: bool = True
    takes_any_text: bool = False
    under_verdict: UnderVerdict | None = None


class ButtonText(NamedTuple):
    label: str
    confirm: str = ""


class BadEntry(BadRequest):
    """What is wrong with one field of a form. The form stays open, and shows this under the field."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(problem)
        self.field = field


class SlackForm(NamedTuple):
    """A form about a verdict. Neither function does I/O, since Slack waits three seconds at most.

    `build` may raise BadRequest to say why there is no form. `submit` gets the answer's id and the entries by field
    name, cleaned but not masked, and may raise BadEntry. For a form about something other than a verdict, `load` reads
    from the database what the button's value names, which `build` then gets in place of the report.
    """

    build: Callable[[Any, Settings], "Form"]
    submit: Callable[[str, Mapping[str, str], SlackOrigin], Order]
    load: Callable[[str, SlackOrigin, "Database", Settings], object] | None = None


class SlackButton(NamedTuple):
    """A button, and what a click on it does.

    `action` is Slack's action id, which old messages still carry.
    `on_verdict` says whether to show the button under a final verdict. Its value there is the answer's id. A click
    saves the work that `parse` gives, and then opens `form`. A button has either or both.
    """

    action: str
    parse: OrderParser | None = None
    on_verdict: Callable[[Report, Settings], ButtonText | None] | None = None
    form: SlackForm | None = None


class Workflows(NamedTuple):
    """A feature's durable work.

    Importing `modules` registers their workflows.
    A schedule gives the work that should have been submitted by a given time. The ids make that happen once.
    """

    modules: tuple[ModuleType, ...] = ()
    schedules: tuple[Callable[[float], Iterable["Submission"]], ...] = ()


class Feature(NamedTuple):
    """Everything that one feature offers.

    `targets` answers by the type of a link or key. `parse_target` finds a type that only this feature knows.
    `documents` are targets that hold a text of their own, such as a bug, about which the feature may ask in turn.

    `fresh_seconds` is how long an answer is reused, by the kind of its report's subject. `annotate` gives what the
    feature adds to a report, whichever feature made it. `slack_credits` gives pairs of the feature's own words
    and a user's id for a verdict's last line in Slack, since a report goes to Jira too and must name nobody.
    `overhear` gets each channel message that is not for the bot, before Slack is acknowledged. It gives the work to
    save, by a name under which that work is done once in a thread. `subjects_of_post` gives the title and the target of
    each thing that a message is about, if the feature posted it under this marker.
    """

    questions: Mapping[str, QuestionKind] = {}
    targets: Mapping[type, Callable[[Any, Sources], Iterable[Report]]] = {}
    documents: Mapping[type, Callable[[Any, Sources, Ask], Iterable[Report]]] = {}
    parse_target: Callable[[str], object | None] | None = None
    fresh_seconds: Mapping[str, float] = {}
    commands: tuple[SlackCommand, ...] = ()
    buttons: tuple[SlackButton, ...] = ()
    annotate: Callable[[Report, Sources], Addition] | None = None
    workflows: Callable[[], Workflows] = Workflows
    slack_credits: Callable[[Report, Sources], Iterable[tuple[str, str]]] | None = None
    overhear: Callable[[str, SlackOrigin, "Database"], Mapping[str, Order]] | None = None
    subjects_of_post: Callable[[str, "Database"], Sequence[tuple[str, str]] | None] | None = None


class Routes(NamedTuple):
    """The features, and the functions of `bot.routing` that choose among them."""

    features: Sequence[Feature]
    answer: Callable[[Question, Sources], Iterable[Report]]
    has_target: Callable[[Question, Prows], bool]
    about: Callable[[Question, str, Prows], Question]
    find_target: Callable[[str, Prows], object | None]
    references: Callable[[str, Policy], list[str]]
    is_pasted: Callable[[str, Policy], bool]
