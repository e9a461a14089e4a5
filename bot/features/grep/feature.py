"""Answers `/triage grep` and `/triage files`."""

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.lookups import EXAMPLE_RUN, of_verdicts_run, run_and_rest
from bot.engine.question import Question
from bot.features.grep.answer import grep_run, where_is
from bot.features.grep.parsers import parse_grep
from bot.model.report import Report
from bot.runs.locate import locate_run


def _grep(question: Question, sources: Sources) -> list[Report]:
    link, words = run_and_rest(question.text, "grep <run> connection refused")
    request = parse_grep(words, link.file)
    return [grep_run(locate_run(link, sources), request, sources)]


def _files(question: Question, sources: Sources) -> list[Report]:
    link, name = run_and_rest(question.text, "files <run> must-gather")
    return [where_is(locate_run(link, sources), name, sources)]


FEATURE = Feature(
    questions={"grep": QuestionKind(_grep, is_lookup=True), "files": QuestionKind(_files, is_lookup=True)},
    commands=(
        SlackCommand(
            "grep",
            "<run> <words> [in:<part of a path>]",
            "The lines of a run's logs that have these words.",
            (f"{EXAMPLE_RUN} connection refused", f"{EXAMPLE_RUN} /leader.*lost/ in:etcd"),
            examples_in_overview=False,
            under_verdict=of_verdicts_run("grep"),
        ),
        SlackCommand(
            "files",
            "<run> [name]",
            "Links to its must-gather, installer's log, intervals or any other file.",
            (f"{EXAMPLE_RUN} must-gather",),
            examples_in_overview=False,
            under_verdict=of_verdicts_run("files"),
        ),
    ),
)
