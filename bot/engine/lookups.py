"""What the commands that dig into a run share: finding the run in what was typed, or else in a verdict."""

from collections.abc import Iterator

from bot.engine.feature import Order, UnderVerdict
from bot.engine.question import Question
from bot.engine.slack_origin import SlackOrigin
from bot.formats.links import DeadLink, RunLink, parse_link, parse_target
from bot.model.errors import BadRequest, Unreadable
from bot.model.report import Report

EXAMPLE_RUN = "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/JOB/1975758174606594048"
NO_RUN = "This verdict does not rest on a job run that the bot can read. Give the run's Prow link: {command} <run>."


def run_and_rest(text: str, usage: str) -> tuple[RunLink, str]:
    """The run that is the text's first or last word, and the other words."""
    words = text.split()
    for word, rest in ((words[:1], words[1:]), (words[-1:], words[:-1])):
        target = parse_target("".join(word))
        if isinstance(target, DeadLink):
            raise Unreadable(target.reason)
        if isinstance(target, RunLink):
            return target, " ".join(rest)
    raise BadRequest(f"That needs one job run. Give its Prow link first, as in: {usage}.")


def runs_behind(report: Report) -> dict[str, RunLink]:
    """The runs that a report rests on, by an address of each: its subject, those that it quotes, those it links."""
    found: dict[str, tuple[str, RunLink]] = {}
    for url in _addresses(report):
        if url and isinstance(link := parse_link(url), RunLink):
            found.setdefault(link.id, (url[: url.rfind(link.id) + len(link.id)], link))
    return dict(found.values())


def of_verdicts_run(kind: str) -> UnderVerdict:
    """Asks a kind of question about the first run that the verdict rests on, unless the text starts with a run."""

    def order(text: str, _answer_id: str, report: Report, origin: SlackOrigin) -> Order | None:
        if isinstance(parse_target("".join(text.split()[:1])), RunLink | DeadLink):
            return None
        return lookup_order(kind, f"{leading_run(report, kind)} {text}", origin)

    return order


def leading_run(report: Report, command: str) -> str:
    if not (runs := runs_behind(report)):
        raise BadRequest(NO_RUN.format(command=command))
    return next(iter(runs))


def lookup_order(kind: str, text: str, origin: SlackOrigin) -> Order:
    from bot.engine.slack_reply import REPLY, ReplyOrder

    return Order(REPLY, ReplyOrder(origin, Question(kind, text.strip())))


def _addresses(report: Report) -> Iterator[str | None]:
    yield report.subject.url
    yield from (quote.url for quote in report.verdict.evidence)
    yield from (quote.url for finding in report.findings for quote in finding.evidence)
    grounds = (finding for finding in report.findings if finding.topic != "other-runs")
    yield from (link.url for finding in grounds for link in finding.links)
