"""Files and folders on disk. Only the command line comes here: in Slack and Jira a path is just text."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from bot.clients.sources import Sources
from bot.engine.question import ANYTHING, LONGEST_MESSAGE, Question
from bot.features.known.annotate import known_issues
from bot.formats.ci_operator import step_that_logged
from bot.messages.joining import with_addition
from bot.model.report import Report


def triage_path(path: Path, sources: Sources) -> Iterator[Report]:
    from bot.routing.files import triage_file, unpacked

    is_routed = False

    def of_text(text: str) -> Iterable[Report]:
        nonlocal is_routed
        # A log is full of links to other runs and jobs, which are not what was asked about.
        step = step_that_logged(path.absolute().as_posix())
        if step or sources.offline or sources.baseline or len(text) > LONGEST_MESSAGE:
            from bot.routing.text import analyze_text
            from bot.runs.fetch.baseline import given_log

            reader = None
            if sources.has_model:
                from bot.runs.second_reader import reader_of_text

                reader = reader_of_text(sources)
            passing_log = given_log(sources.baseline) if sources.baseline else ""
            return [analyze_text(text, sources.policy, passing_log, step, reader)]
        from bot.routing.answerers import answer

        is_routed = True  # routing adds the known issues itself
        return answer(Question(ANYTHING, text.strip()), sources)

    with ExitStack() as stack:
        if sources.baseline:
            sources.baseline = stack.enter_context(unpacked(sources.baseline)).path
        for report in triage_file(path, sources, of_text):
            yield report if is_routed else with_addition(report, known_issues(report, sources))
