"""A question about several things: the first that can be read is answered in full, and each other in a line."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import NamedTuple

from msgspec.structs import replace

from bot.engine.question import Question
from bot.model.errors import BadRequest, Unavailable, Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Finding, Report
from bot.text.wording import clip, listed, sentence

MOST_TARGETS = 4
LONGEST_LINE = 200

Answerer = Callable[[Question], Iterable[Report]]


class QuestionPart(NamedTuple):
    """One of the things that a question names. `name` is what the reply calls it if it cannot be read."""

    name: str
    question: Question


def answer_each(parts: Sequence[QuestionPart], answer: Answerer) -> Iterator[Report]:
    """The reports on all the parts together. Raises Unreadable, with every reason, if none can be answered."""
    (first, *others), left_out = parts[:MOST_TARGETS], [part.name for part in parts[MOST_TARGETS:]]
    with ThreadPoolExecutor(MOST_TARGETS) as pool:
        later = [pool.submit(copy_context().run, _final, part, answer) for part in others]
        lead: Report | Unread | None = None
        for lead in _stages(first, answer):
            if isinstance(lead, Report):
                yield lead
        outcomes = [lead, *(future.result() for future in later)]
    reports = [outcome for outcome in outcomes if isinstance(outcome, Report)]
    unread = [outcome for outcome in outcomes if isinstance(outcome, Unread)]
    if left_out:
        unread.append(Unread(listed(left_out), f"only {MOST_TARGETS} are answered at once; ask about the rest again"))
    if not reports:
        raise (Unavailable if any(item.outage for item in unread) else Unreadable)(" ".join(map(_why_unread, unread)))
    yield _joined(reports, unread)


def _stages(part: QuestionPart, answer: Answerer) -> Iterator[Report | Unread]:
    try:
        yield from answer(part.question)
    except Unreadable as error:
        yield Unread.because(part.name, error)
    except BadRequest as error:
        yield Unread(part.name, str(error))


def _final(part: QuestionPart, answer: Answerer) -> Report | Unread:
    *_, last = _stages(part, answer)
    return last


def _joined(reports: Sequence[Report], unread: Sequence[Unread]) -> Report:
    """The first part's report, with a line for each other part.

    The buttons and the next step stay those of the first.
    """
    lead, *others = reports
    lines = [f"Also {_name(other)}: {clip(other.cause or other.verdict.summary, LONGEST_LINE)}" for other in others]
    lines += [f"No answer for {listed([item.source for item in unread], 2 * MOST_TARGETS)}."] if unread else []
    theirs = [replace(item, source=f"{_name(other)}: {item.source}") for other in others for item in other.unread]
    step = lead.next_step or lead.retest.reason
    return replace(
        lead,
        next_step=f"For {_name(lead)}: {step}" if others and step else lead.next_step,
        context=(*lead.context, *lines),
        findings=(*map(_entry, others), *lead.findings),
        unread=(*unread, *lead.unread, *theirs),
        origins=tuple(dict.fromkeys(origin for report in reports for origin in report.origins)),
    )


def _entry(report: Report) -> Finding:
    step = " · ".join(filter(None, [report.retest.command, sentence(report.next_step or report.retest.reason)]))
    return Finding(
        "other-target",
        f"{_name(report)}: {report.verdict.summary}",
        report.verdict.evidence[:1],
        {"target": _name(report), "category": report.verdict.category, "command": report.retest.command},
        (*report.context, *([f"Next: {step}"] if step else [])),
        (Link("open it", report.subject.url),) if report.subject.url else (),
    )


def _name(report: Report) -> str:
    kind, title = report.subject.kind, report.subject.title
    # After its number, a PR's or an issue's title has its author's words.
    return report.bug or (title.partition(" ")[0] if kind in ("pull", "issue") else title) or "the text"


def _why_unread(item: Unread) -> str:
    return f"{item.source}: {sentence(item.reason)}"
