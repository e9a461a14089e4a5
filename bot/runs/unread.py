"""What could not be read, and why."""

from bot.formats.junit import JUnit
from bot.formats.streams import MEGABYTE
from bot.model.errors import Missing, Unread, Unreadable
from bot.text.wording import counted

LISTING = "the list of artifacts"
OWN_RUNS = "This PR's other runs"
OTHER_RUNS = "Other runs of the job"
CHANGE = "The PR's change, on GitHub"
PASSING_RUN = "a passing run's log"


def unknown_to_sippy(run_id: str) -> Missing:
    return Missing(f"Sippy does not know run {run_id} yet; give its Prow link instead.")


def broken_junit(error: Unreadable) -> Unreadable:
    return Unreadable(f"Cannot read that JUnit file: {error}. Give its run's link, or the failing lines, instead.")


def cut_junit(junit: JUnit) -> Unreadable:
    damage, tests = junit.damage, len(junit.cases)
    if junit.is_too_long:
        return Unreadable(f"Cannot judge that JUnit file: {damage}, and none of the first {tests:,} failed.")
    return Unreadable(f"Cannot judge that JUnit file: {damage} after {counted(tests, 'test')}; download it again.")


def rest_of_file(damage: str) -> Unread:
    return Unread("the rest of the file", damage)


def damaged_junit(label: str, damage: str) -> Unread:
    return Unread(label, f"{damage}, so only the tests before that count")


def too_many_junit_files(left_out: int, most: int, budget: int) -> Unread:
    return Unread(counted(left_out, "JUnit file"), f"a run is read up to {most} files and {budget // MEGABYTE} MB")


def too_many_steps(left_out: int, most: int) -> Unread:
    return Unread(counted(left_out, "step"), f"a run with no top-level log is read up to {most} steps")


def no_failed_step(steps: int) -> Unread:
    return Unread("the step that failed", f"no failure is recorded for the {counted(steps, 'step')} here")


def over_budget(budget: int) -> Unreadable:
    return Unreadable(f"it is past the {budget // MEGABYTE} MB that the bot reads to follow one cause")


def child_run(run_id: str) -> str:
    return f"child run {run_id}"


def expired() -> Unreadable:
    return Unreadable("it has expired or left no log")


def other_runs(errors: list[Unreadable]) -> Unread:
    return Unread.because(counted(len(errors), "other run"), errors[0])


def no_baseline(name: str, error: Unreadable) -> Unreadable:
    return Unreadable(f"Cannot read the baseline {name}: {str(error).rstrip('.')}.")
