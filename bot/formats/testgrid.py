"""A job's test results, run by run, and TestGrid's table of them."""

import msgspec
from msgspec import Struct

from bot.model.errors import Unreadable

PASS, FAIL, FLAKE, ABSENT = ".", "x", "~", " "
OVERALL = "Overall"
MOST_RUNS = 20_000
MOST_CELLS = 100_000_000

# TestGrid's statuses. The rest (skipped, running, cancelled, unknown) say nothing about the test.
_MARKS = {1: PASS, 2: PASS, 9: FAIL, 10: FAIL, 12: FAIL, 13: FLAKE}


class RunColumn(Struct, frozen=True):
    """One run of the job. `path` is `<bucket>/<run>`, or empty if that is not known."""

    id: str
    started: float
    path: str = ""


class RunOutcome(Struct, frozen=True):
    run: RunColumn
    passed: bool


class ResultTable(Struct, frozen=True):
    """`runs` are oldest first. Each row holds one of PASS, FAIL, FLAKE and ABSENT for each run.

    `outcomes` are of every run that passed or failed, oldest first, whether or not it has a column.
    """

    job: str
    runs: tuple[RunColumn, ...]
    rows: dict[str, str]
    suites: dict[str, str] = {}
    outcomes: tuple[RunOutcome, ...] = ()


class _Stretch(Struct, gc=False):
    count: int
    value: int


class _GridRow(Struct):
    name: str
    statuses: list[_Stretch] | None = None


class _Grid(Struct):
    timestamps: list[float]
    tests: list[_GridRow] | None
    changelists: list[str] | None = None
    query: str = ""


def parse_testgrid(text: str) -> ResultTable:
    try:
        table = msgspec.json.decode(text, type=_Grid, strict=False)
    except msgspec.ValidationError as error:
        raise Unreadable(f"it is not TestGrid's table of one job, which has tests and timestamps ({error})") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(f"it is not valid JSON ({error})") from error
    width, tests = len(table.timestamps), table.tests or []
    if width > MOST_RUNS or width * len(tests) > MOST_CELLS:
        raise Unreadable(f"it has more than {MOST_RUNS:,} runs or {MOST_CELLS:,} results")
    if not all(0 <= stamp < 1e14 for stamp in table.timestamps):
        raise Unreadable("its timestamps are not Unix times in milliseconds")
    ids = table.changelists or []
    runs = [
        RunColumn(ids[index], stamp / 1000, f"{table.query}/{ids[index]}" if table.query else "")
        if index < len(ids)
        else RunColumn(f"#{width - index}", stamp / 1000)
        for index, stamp in enumerate(table.timestamps)
    ]
    rows = {test.name: _marks(test.statuses or [], width) for test in tests}
    suites = {name: name.partition(".")[0] for name in rows if "." in name and not name.startswith("[")}
    runs.reverse()
    return ResultTable(table.query.rpartition("/")[2], tuple(runs), rows, suites, _outcomes(runs, rows))


def _outcomes(runs: list[RunColumn], rows: dict[str, str]) -> tuple[RunOutcome, ...]:
    """TestGrid has called the job's own row both `Overall` and `<job>.Overall`, and one table can hold both."""
    overall = [row for name, row in rows.items() if name.rpartition(".")[2] == OVERALL]
    columns = ("".join(row[index] for row in overall).strip() for index in range(len(runs)))
    return tuple(RunOutcome(run, FAIL not in marks) for run, marks in zip(runs, columns, strict=True) if marks)


def _marks(stretches: list[_Stretch], width: int) -> str:
    marks = ""
    for stretch in stretches:
        marks += _MARKS.get(stretch.value, ABSENT) * min(stretch.count, width - len(marks))
    return marks.ljust(width, ABSENT)[::-1]
