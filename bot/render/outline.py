"""A report as lines of typed spans. The order and wording are decided once here; each front end only adds markup."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bot.failures.names import short_test_name
from bot.model.evidence import Evidence, Link
from bot.model.explanation import Explanation
from bot.model.report import LOOKUP, Finding, Report, Suggestion, Verdict
from bot.text.wording import clip, counted, sentence

MOST_TESTS = 10
MOST_UNREAD = 8

# These subjects have no one category or confidence to note.
_NOT_ONE_FAILURE = ("status", "search", "flakes", LOOKUP)

CATEGORY_NAMES = {
    "infrastructure": "CI infrastructure",
    "install": "install failure",
    "upgrade": "upgrade failure",
    "test": "test failure",
    "step": "broken CI step",
    "build": "build failure",
    "config": "CI configuration",
    "timeout": "timeout",
    "aborted": "aborted",
    "cluster": "cluster problem",
}


class Span(NamedTuple):
    text: str
    style: Literal["plain", "bold", "code", "faint"] = "plain"
    url: str | None = None


class OutlineLine(NamedTuple):
    """A `quote` holds the quoted text and then its source."""

    spans: tuple[Span, ...]
    kind: Literal["text", "bullet", "quote"] = "text"


Paragraph = list[OutlineLine]


def line(*spans: Span | str) -> OutlineLine:
    return OutlineLine(tuple(Span(span) if isinstance(span, str) else span for span in spans if span))


def bullet(*spans: Span | str) -> OutlineLine:
    return line(*spans)._replace(kind="bullet")


def link(target: Link) -> Span:
    return Span(target.label, url=target.url)


def headline(report: Report) -> Paragraph:
    """The cause, where it happened, proof, whose it is, next step."""
    verdict, subject = report.verdict, report.subject
    note = "" if subject.kind in _NOT_ONE_FAILURE else _note(verdict, has_said_so=report.quotes == "likeliest")
    answer = Span(report.cause, "bold") if report.cause else Span(verdict.summary)
    files = (_quoted(quote, report).spans[1] for quote in _already_said(report))
    where = [Span(subject.title, url=subject.url), Span(report.place.removesuffix(".")), Span(note, "faint"), *files]
    links = [bullet(link(target)) for target in report.headline_links]
    # One word is no line of its own.
    is_bare = [span.text for span in where if span.text] == [verdict.confidence]
    opening = [_joined([answer, *where])] if is_bare else [line(answer), _joined(where)]
    return [item for item in (*opening, *links, *proof_and_next_step(report)) if item.spans]


def proof_and_next_step(report: Report) -> Paragraph:
    quotes = [_quoted(quote, report) for quote in report.verdict.evidence[len(_already_said(report)) :]]
    if quotes and report.quotes == "likeliest":
        quotes.insert(0, line(f"The likeliest line{'s' if quotes[1:] else ''}:"))
    return [item for item in (*quotes, *map(line, report.context), *_next_step(report)) if item.spans]


def _already_said(report: Report) -> tuple[Evidence, ...]:
    """A quote that the headline has just said is not shown again, but its file is."""
    return report.verdict.evidence[: report.quotes == "repeats-cause" and bool(report.cause)]


def detail(report: Report) -> list[Paragraph]:
    paragraphs = [
        *(_finding(finding, report) for finding in report.findings if not finding.only_in_json),
        _failed_tests(report),
        _suggestions([one for one in report.suggestions if not _is_next_step(one, report)]),
        _unread(report),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def candidates(explanation: Explanation) -> Paragraph:
    """The lines that competed to be the cause, each with the points that make up its score."""
    lines = [line(Span("Candidates, best first" if explanation.candidates else "No lines were ranked.", "bold"))]
    for one in explanation.candidates:
        parts = ", ".join(f"{name} {points:+g}" for name, points in one.parts.items())
        lines.append(bullet(Span(f"{one.score:g}", "bold"), f" = {parts}"))
        lines.append(OutlineLine((Span(clip(one.text, 300)), Span(one.source, "faint")), "quote"))
    return lines


def _note(verdict: Verdict, has_said_so: bool) -> str:
    sure = verdict.confidence if verdict.confidence != "unknown" else "" if has_said_so else "cause unknown"
    notes = [] if verdict.category in ("passed", "running") else [CATEGORY_NAMES.get(verdict.category), sure]
    notes += ["line chosen by a model"] * (verdict.chosen_by == "model")
    return ", ".join(filter(None, notes))


def _joined(spans: Sequence[Span]) -> OutlineLine:
    return line(*[part for span in spans if span.text for part in (Span(" · ", "faint"), span)][1:])


def _quoted(evidence: Evidence, report: Report) -> OutlineLine:
    """The reader knows what they pasted, so only a run's files and linked sources are named."""
    is_named = evidence.url or report.subject.kind in ("run", LOOKUP)
    return OutlineLine((Span(evidence.text), Span(evidence.source if is_named else "", "faint", evidence.url)), "quote")


def _next_step(report: Report) -> Iterator[OutlineLine]:
    retest = report.retest
    words = sentence(report.next_step or retest.reason)
    if retest.command:
        yield line(Span("Next: ", "bold"), Span(retest.command, "code"), f" · {words}" if words else "")
    elif words:
        yield line(Span("Next: ", "bold"), words)


def _finding(finding: Finding, report: Report) -> Paragraph:
    """Leaves out what the headline has already said."""
    extra = [
        *(bullet(text) for text in finding.details),
        *(_quoted(evidence, report) for evidence in finding.evidence if evidence not in report.verdict.evidence),
    ]
    links = [span for target in finding.links for span in (Span(" · ", "faint"), link(target))]
    if not finding.in_headline:
        return [line(finding.summary, *links), *extra]
    return [line(finding.short or finding.summary, *links), *extra] if extra or links else []


def _failed_tests(report: Report) -> Paragraph:
    if not (tests := report.failed_tests[report.tests_named :]):
        return []
    lines = [line(Span(counted(len(tests), f"{'more ' if report.tests_named else ''}blocking failure"), "bold"))]
    lines += [bullet(short_test_name(name, 250)) for name in tests[:MOST_TESTS]]
    return [*lines, bullet(f"and {len(tests) - MOST_TESTS:,} more")] if len(tests) > MOST_TESTS else lines


def _is_next_step(suggestion: Suggestion, report: Report) -> bool:
    """Who may give a command is worth a line of its own, unless it only asks for a rerun."""
    is_for_anyone = not suggestion.who or report.retest.advice == "retest"
    return suggestion.action == report.retest.command and is_for_anyone


def _suggestions(suggestions: Sequence[Suggestion]) -> Paragraph:
    lines = [
        bullet(Span(s.action, "code"), f" · {sentence(s.reason)}", f" ({s.who})" if s.who else "") for s in suggestions
    ]
    return [line(Span("Suggested", "bold")), *lines] if lines else []


def _unread(report: Report) -> Paragraph:
    lines = [bullet(f"{clip(item.source, 120)}: {sentence(item.reason)}") for item in report.unread[:MOST_UNREAD]]
    if len(report.unread) > MOST_UNREAD:
        lines.append(bullet(f"and {len(report.unread) - MOST_UNREAD} more"))
    return [line(Span("Could not read", "bold")), *lines] if lines else []
