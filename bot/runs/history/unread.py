"""What could not be read of a job's history."""

from collections import Counter
from collections.abc import Iterable

from bot.formats.streams import MEGABYTE
from bot.model.errors import Unread, Unreadable
from bot.runs.history.table import MOST_FILES_A_RUN, REQUEST_BUDGET, RUN_BUDGET, ReadFault
from bot.text.wording import counted

NOT_A_JOB = "Give a job's full name, or a Prow link to it."
FAULTS: dict[ReadFault, str] = {
    "file-cut-short": "a JUnit file is cut short, so its later tests count as not run",
    "file-unreadable": "a JUnit file is empty, broken or removed, so its tests count as not run",
    "over-run-budget": f"only {MOST_FILES_A_RUN} JUnit files and {RUN_BUDGET // MEGABYTE} MB of a run are read",
    "over-request-budget": (
        f"one request downloads about {REQUEST_BUDGET // MEGABYTE} MB, and the bot reads on when asked again"
    ),
}


def no_runs(job: str, bucket: str) -> str:
    return f"The bucket {bucket} has no runs of {job}; give the job's full name, as Prow shows it."


def unread_runs(faults: Iterable[ReadFault | Unreadable]) -> tuple[Unread, ...]:
    """One line for each distinct fault, with the number of runs that it affected."""
    lines = Counter(Unread.because("", f) if isinstance(f, Unreadable) else Unread("", FAULTS[f]) for f in faults)
    return tuple(Unread(counted(runs, "run"), line.reason, line.outage) for line, runs in lines.items())
