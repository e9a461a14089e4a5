"""Reads a failed run for the index. It uses no database and no model, so any process can do it."""

from bot.clients.sources import Sources
from bot.failures.quotes import shortened
from bot.formats.links import RunLink, parse_link
from bot.index.records import IndexedRun, ReadRun
from bot.model.errors import Missing, Unavailable
from bot.runs.diagnose import RunDiagnoser
from bot.runs.records import RunCause, RunDiagnosis

EXCERPT_SIZE = 2500
LONGEST_LINE = 500
TESTS_NAMED = 5


def read_run(run: IndexedRun, last_pass: str, sources: Sources) -> ReadRun:
    """`last_pass` is the link of a passing run of the job, if there is one. Raises Unavailable to be tried later."""
    link = parse_link(run.url)
    if not isinstance(link, RunLink) or not link.path:
        raise Missing(f"{run.url} does not lead to a run in the bucket.")
    diagnosed = RunDiagnoser(sources.gcs.run(link.bucket, link.path), sources, last_pass=last_pass).for_the_index()
    if outage := next((item for item in diagnosed.unread if item.outage), None):
        raise Unavailable(outage.reason)
    if diagnosed.found.diagnosis.cause.kind == RunCause.RUNNING:
        raise Unavailable("The run's last files have not reached the bucket yet.")
    is_required = diagnosed.run.type == "presubmit" and not diagnosed.run.optional
    return ReadRun(diagnosed.found, _excerpt(diagnosed.found), diagnosed.run.context if is_required else "")


def _excerpt(found: RunDiagnosis) -> str:
    """The lines that someone may search for: the ranking's best, the failed tests, and then the end of the output."""
    explanation = found.explanation
    best = [line.text for line in explanation.candidates]
    lines = [*best[:3], *found.tests.names[:TESTS_NAMED], *best[3:], *(line.text for line in explanation.excerpt[::-1])]
    kept, room = [], EXCERPT_SIZE
    for line in dict.fromkeys(shortened(line, LONGEST_LINE) for line in lines):
        if len(line) < room:
            kept.append(line.replace("\0", ""))
            room -= len(line) + 1
    return "\n".join(kept)
