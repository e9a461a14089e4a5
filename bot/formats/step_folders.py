"""Which steps failed, from the steps' own folders. That is all there is when a run's top-level log is missing."""

import re
from collections.abc import Iterable, Sequence
from math import inf
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from bot.formats.ci_operator import BUILD_LOG, Step, StepGraph, guessed_phase, is_observer
from bot.formats.clock import iso_time
from bot.formats.prowjob import Finished

# People keep the run's folder, its `artifacts` folder, or the folder of one multi-stage test.
STEP_FILES = "{artifacts/*/*,*/*,*}/{build-log.txt,finished.json,started.json}"

_WRAPPED_FAILURE = re.compile(
    r'^\{"component":"entrypoint".*"msg":"(?:Error executing test process|Process did not finish before).*'
    r'"time":"(?P<time>[^"]+)"',
    re.MULTILINE,
)


class StepEnding(NamedTuple):
    """`state` is as in Prow's records, or empty where nothing says how the step ended."""

    folder: str
    state: str
    time: float | None = None


def step_folders(paths: Iterable[str]) -> list[str]:
    """A folder with a `started.json`, or named by a number, is a whole run."""
    files = [PurePosixPath(path) for path in paths]
    runs = {file.parent for file in files if file.name == "started.json" or file.parent.name.isdecimal()}
    return sorted({str(file.parent) for file in files if runs.isdisjoint(file.parents)})


def recorded_ending(folder: str, record: Finished) -> StepEnding:
    return StepEnding(folder, record.state, record.timestamp)


def logged_ending(folder: str, end_of_log: str) -> StepEnding:
    """Prow's wrapper closes the log of a step that failed with a line of its own."""
    failed = _WRAPPED_FAILURE.search(end_of_log)
    return StepEnding(folder, "failure", iso_time(failed["time"])) if failed else StepEnding(folder, "")


def graph_of(endings: Sequence[StepEnding]) -> StepGraph:
    """Steps run one after another, so the first to fail is to blame. Teardown comes last, whatever the clock says."""
    steps = [(_step(ending.folder), ending) for ending in endings]
    steps = [(step, ending) for step, ending in steps if not is_observer(step.pod)]
    passed = [step for step, ending in steps if ending.state == "success"]
    failed = [pair for pair in steps if pair[1].state in ("failure", "error")]
    unsure = [pair for pair in steps if not pair[1].state and pair[0].phase != "post"]
    if not failed and len(unsure) == 1:
        failed = unsure
    failed.sort(key=lambda pair: (pair[0].phase == "post", pair[1].time or inf, pair[0].phase != "pre"))
    # Unless the tests are seen to pass, the step that failed first may be one that the folder lacks.
    is_whole = not unsure and any(step.phase == "test" for step in passed)
    return StepGraph(
        tuple(replace(step, first=is_whole or step.phase != "post") for step, _ in failed),
        frozenset(step.pod for step in passed),
    )


def _step(folder: str) -> Step:
    *above, name = folder.removeprefix("artifacts/").split("/")
    return Step(name, guessed_phase(name), "".join(above), source=f"{folder}/{BUILD_LOG}")
