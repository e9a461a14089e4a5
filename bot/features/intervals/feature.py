"""Answers `/triage intervals`."""

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import Question
from bot.features.intervals.answer import triage_run_intervals
from bot.formats.links import DeadLink, RunLink, parse_target
from bot.model.errors import BadRequest
from bot.model.report import Report

_RUN = "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/JOB/1975758174606594048"


def _intervals(question: Question, sources: Sources) -> list[Report] | None:
    first, *rest = question.text.split(maxsplit=1) or [""]
    target = parse_target(first)
    if isinstance(target, RunLink):
        return [triage_run_intervals(target, "".join(rest).strip("\"'`"), sources)]
    if isinstance(target, DeadLink) or (rest and not target):
        return None
    raise BadRequest("Intervals belong to one job run; give its Prow link first, then part of a test's name.")


FEATURE = Feature(
    questions={"intervals": QuestionKind(_intervals, one_target=True)},
    commands=(
        SlackCommand(
            "intervals",
            "<run> [test]",
            "What the cluster was doing when the test failed, with a timeline.",
            (f"{_RUN} should serve endpoints",),
            examples_in_overview=False,
        ),
    ),
)
