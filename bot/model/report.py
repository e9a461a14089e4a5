"""The one record that every front end renders and `--json` prints.

Every string is plain text, never markup. Commands and links have fields of their own so that each renderer can
set them off in its own way.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.model.bug import BugStanding
from bot.model.diagnosis import Action, Chooser, Confidence, Diagnosis
from bot.model.errors import Unread
from bot.model.evidence import MOST_QUOTES, Evidence, Link, quote
from bot.model.explanation import Explanation
from bot.model.failure import UnfiledCause
from bot.model.privacy import UNKNOWN, TextOrigin
from bot.model.run import RetestOffer, Run
from bot.model.timeline import Timeline
from bot.text.masking import mask_all
from bot.text.wording import clip

SUMMARY_LIMIT = 400
# The category, and the subject's kind, of a report that says what was looked up in a run and gives no verdict.
LOOKUP = "lookup"
# The bot keeps these to act on later. They are not part of the JSON that it offers.
_INTERNAL = (
    "cause",
    "place",
    "diagnosis",
    "linked",
    "bug",
    "offer",
    "regression_state",
    "standing",
    "tests_named",
    "in_headline",
    "topic",
    "unfiled",
    "only_in_json",
    "short",
    "label",
    "component",
    "origins",
    "quotes",
    "explanation",
    "headline_links",
)

# `unread` is a regression that Sippy could not be asked about. Anything that is not a regression has none.
RegressionState = Literal["", "unread", "failing", "quiet", "failing-after-fix", "fixed"]

# What a finding is about, for those who pick among a report's findings. An `aside` is no ground for the verdict.
Topic = Literal[
    "",
    "aside",
    "conversation",
    "failed-job",
    "merged-since",
    "onset",
    "other-runs",
    "owner",
    "ruled-out",
    "second-reader",
    "stuck-deletion",
    "suspect",
    "track-record",
]


class Verdict(Struct, frozen=True):
    """`rule` is the name of the signature that matched, if one did. `chosen_by` is who chose the leading line."""

    category: str
    summary: str
    evidence: tuple[Evidence, ...] = ()
    confidence: Confidence = "unknown"
    rule: str = ""
    chosen_by: Chooser = "rules"


class Retest(Struct, frozen=True):
    advice: Action = "none"
    command: str | None = None
    reason: str = ""


class Finding(Struct, frozen=True):
    """One paragraph of the thread. `details` are short lines listed under the summary.

    `rule` and `data` are for readers of the JSON. Other features go by the `topic`. `in_headline` says that the summary
    is there too, and `short` then stands in for it above the rest. What is only noise to a person is `only_in_json`.
    """

    rule: str
    summary: str
    evidence: tuple[Evidence, ...] = ()
    data: dict[str, Any] = {}
    details: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    in_headline: bool = False
    topic: Topic = ""
    # In a list of causes, one that "File a bug" offers.
    unfiled: UnfiledCause | None = None
    only_in_json: bool = False
    short: str = ""


class Suggestion(Struct, frozen=True):
    """On GitHub, `action` is a comment to paste. On Jira it is `label <name>` or `component <name>`."""

    target: Literal["github", "jira"]
    action: str
    reason: str
    who: str = ""
    label: str = ""
    # Set where the failure's own evidence, and not only its test, points to the component.
    component: str = ""

    @classmethod
    def to_label(cls, label: str, reason: str) -> "Suggestion":
        return cls("jira", f"label {label}", reason, label=label)


class Subject(Struct, frozen=True):
    """What was triaged. `kind` is run, pull, issue, bug, regression, history, payload, file, text or lookup."""

    kind: str = "text"
    title: str = ""
    url: str | None = None


class SuspectEntry(Struct, frozen=True):
    """`pull` is `org/repo#number`."""

    pull: str
    blamed: bool
    reasons: tuple[str, ...]


class CauseEntry(Struct, frozen=True):
    """`jobs` are the release controller's short names. `suspects` are best first."""

    summary: str
    jobs: tuple[str, ...]
    first_payload: str | None = None
    suspects: tuple[SuspectEntry, ...] = ()


class PayloadEntry(Struct, frozen=True):
    tag: str
    phase: str
    causes: tuple[CauseEntry, ...] = ()


class Report(Struct, frozen=True):
    """The headline is the verdict, `context` and the next step. The rest is detail for the thread.

    The next step shown is `retest.command` if there is one, with `next_step` or else `retest.reason`. `tests_named` is
    how many of `failed_tests` the headline names. `diagnosis` is what the verdict was worded from, and `linked` are
    those of other runs that the text links to. A summary that opens with a `cause` is also given in its two parts.
    """

    verdict: Verdict
    retest: Retest = Retest()
    failed_tests: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    unread: tuple[Unread, ...] = ()
    subject: Subject = Subject()
    context: tuple[str, ...] = ()
    next_step: str = ""
    run: Run | None = None
    payload: PayloadEntry | None = None
    timeline: Timeline | None = None
    cause: str = ""
    place: str = ""
    tests_named: int = 0
    diagnosis: Diagnosis | None = None
    linked: tuple[Diagnosis, ...] = ()
    # The key of the Jira bug that was triaged, even where the subject is a run that it links to.
    bug: str = ""
    offer: RetestOffer | None = None
    regression_state: RegressionState = ""
    # Where the words of the verdict and the diagnosis came from. Routing sets it.
    origins: tuple[TextOrigin, ...] = (UNKNOWN,)
    # What the verdict's quotes are: its proof, only the likeliest lines, or led by the very words of the `cause`.
    quotes: Literal["proof", "likeliest", "repeats-cause"] = "proof"
    explanation: Explanation | None = None
    # Where a bug, or the bug of a regression, stands.
    standing: BugStanding | None = None
    # Links that are part of the answer itself. One with no address is a path on disk.
    headline_links: tuple[Link, ...] = ()

    def about(self, *topics: Topic) -> list[Finding]:
        return [finding for finding in self.findings if finding.topic in topics]


class Addition(Struct, frozen=True):
    """What a feature has to say beside any report, such as a known issue.

    Its `context` goes before the report's own if it `leads`, and its findings do if it `contradicts` the verdict. With
    `advised`, the report takes that diagnosis's advice and `command`. A `next_step` replaces the report's.
    """

    context: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    unread: tuple[Unread, ...] = ()
    leads: bool = False
    contradicts: bool = False
    advised: Diagnosis | None = None
    command: str | None = None
    next_step: str = ""


def fit_to_share(report: Report) -> Report:
    """The report with credentials masked everywhere and the verdict inside its limits. Its explanation is not kept."""
    report = msgspec.convert(mask_all(msgspec.to_builtins(replace(report, explanation=None))), Report)
    verdict = replace(
        report.verdict,
        summary=clip(report.verdict.summary, SUMMARY_LIMIT),
        evidence=tuple(quote(e.text, e.source, e.url) for e in report.verdict.evidence[:MOST_QUOTES]),
    )
    return replace(report, verdict=verdict, unread=tuple(dict.fromkeys(report.unread)))


def public_json(report: Report) -> dict[str, Any]:
    """The report as `--json` prints it."""

    def public(record: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in record.items() if key not in _INTERNAL}

    plain = public(msgspec.to_builtins(report))
    unread = [{"source": item.source, "reason": item.reason} for item in report.unread]
    return plain | {key: list(map(public, plain[key])) for key in ("findings", "suggestions")} | {"unread": unread}
