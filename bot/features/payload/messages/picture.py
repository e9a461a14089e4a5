"""The picture of recent payloads against their blocking jobs."""

from collections.abc import Mapping

from bot.formats.payload_names import is_dated
from bot.formats.releases import Payload, cut_at
from bot.messages.payload import cause_sentence
from bot.model.timeline import GridRow, JobGrid, Timeline
from bot.payloads.analysis.causes import find_causes
from bot.payloads.analysis.onset import shows
from bot.payloads.records import EarlierPayload, PayloadTriage

MOST_COLUMNS = 11
MOST_ROWS = 30

_CELLS = {"Succeeded": "passed", "Failed": "failed", "Pending": "pending"}


def job_grid(triage: PayloadTriage) -> Timeline:
    payload = triage.payload
    now = {job: str(number) for number, cause in enumerate(triage.causes, 1) for job in cause.jobs}
    earlier = reversed(triage.earlier[: MOST_COLUMNS - 1])
    columns = [*((one.payload, _numbered(one, triage)) for one in earlier), (payload, now)]
    jobs = list(dict.fromkeys([*now, *payload.blocking]))[:MOST_ROWS]
    rows = (GridRow(job, tuple(_cell(job, *column) for column in columns)) for job in jobs)
    grid = JobGrid(tuple(_heading(one) for one, _ in columns), tuple(rows), tuple(map(cause_sentence, triage.causes)))
    start, end = (cut_at(one.name) or 0 for one in (columns[0][0], payload))
    return Timeline(f"Blocking jobs up to {payload.name}", start, end, (), grid=grid)


def _numbered(earlier: EarlierPayload, triage: PayloadTriage) -> dict[str, str]:
    """Jobs that lacked results take the number of the cause that starved them."""
    causes = list(enumerate(triage.causes, 1))
    numbers = {run.name: str(number) for number, cause in reversed(causes) for run in earlier.runs if shows(cause, run)}
    for own in find_causes(earlier.payload, earlier.runs):
        numbers |= {run.name: numbers.get(own.runs[0].name, "") for run in own.starved}
    return numbers


def _cell(job: str, payload: Payload, numbers: Mapping[str, str]) -> str:
    return numbers.get(job) or (_CELLS.get(payload.blocking[job].state, "") if job in payload.blocking else "")


def _heading(payload: Payload) -> str:
    name = payload.name
    upper, lower = (name[-12:-7], name[-6:]) if is_dated(name) else name.partition("-")[::2]
    return f"{upper}\n{lower.removeprefix('okd-')}\n{payload.phase or 'not read'}"
