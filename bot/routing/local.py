"""Files and folders on disk. Only the command line comes here: in Slack and Jira a path is just text."""

from collections.abc import Iterator
from pathlib import Path

from bot.clients.artifacts import FolderRun
from bot.clients.sources import Sources
from bot.engine.question import ANYTHING, LONGEST_MESSAGE, Question
from bot.features.known.annotate import with_known_issues
from bot.formats.streams import MEGABYTE, peek
from bot.model.errors import Unreadable
from bot.model.report import Report
from bot.text.cleaning import clean, decode

TEXT_LIMIT = 50 * MEGABYTE


def triage_path(path: Path, sources: Sources) -> Iterator[Report]:
    if path.is_dir():
        from bot.features.run.answer import triage_run

        yield from (with_known_issues(report, sources) for report in triage_run(FolderRun(path), sources))
        return
    from bot.features.cluster.parsers.interval_json import INTERVAL_LIMIT, SMALL_FILE, is_interval_file

    files = FolderRun(path.parent)
    try:
        if is_interval_file(files.scan(path.name, lambda chunks: peek(chunks, SMALL_FILE)[0], INTERVAL_LIMIT)):
            from bot.features.cluster.answer import triage_interval_file

            yield with_known_issues(triage_interval_file(files, path.name), sources)
            return
        text = clean(decode(files.read(path.name, TEXT_LIMIT)))
    except Unreadable as error:
        raise Unreadable(f"Cannot read {path.name}: {str(error).rstrip('.')}.") from error
    # A log is full of links to other runs and jobs, which are not what was asked about.
    if sources.offline or sources.baseline or len(text) > LONGEST_MESSAGE:
        from bot.features.paste.text import analyze_text
        from bot.features.run.fetch_baseline import given_log

        report = analyze_text(text, sources.policy, given_log(sources.baseline) if sources.baseline else "")
        yield with_known_issues(report, sources)
    else:
        from bot.routing.answerers import answer

        yield from answer(Question(ANYTHING, text.strip()), sources)
