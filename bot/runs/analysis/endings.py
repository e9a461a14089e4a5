"""Steps and pods that did not end by themselves: a time limit, a signal, or the build cluster taking the pod."""

import re
from collections.abc import Sequence

from bot.failures.build import failure_from_line
from bot.failures.cues import STATED_ERROR
from bot.failures.explanation import explanation_of
from bot.failures.output import offered_by_output
from bot.failures.quotes import SourceLine, distinct_quotes
from bot.failures.ranking import Candidate, candidate, rank
from bot.formats.ci_operator import Step
from bot.formats.podinfo import POD_INFO
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.failure import Place
from bot.runs.advice import RERUN_ONCE
from bot.runs.records import FailedTests, RunCause, RunDiagnosis
from bot.text.masking import mask

LAST_LINES = 300

_STARTED_TEST = re.compile(r'^started: \S+ "(.+)"$', re.MULTILINE)
_TIME_LIMIT = re.compile(r"Process did not finish before (\S{1,20}) timeout")
_OWN_TIME_LIMIT = re.compile(r"exceeded the configured timeout()")
_GRACE_PERIOD = re.compile(r"Process (?:did not exit|gracefully exited) before \S{1,20} grace period()")
_SIGNAL_STATUS = re.compile(
    r"(?:\bexit(?:ed)?(?: with)?(?: exit)?(?: code| status)?:?|\] Error) (1(?:29|3\d|4[0-3]))\b"
)


def time_limit(step: Step) -> re.Match[str] | None:
    """The words that say that the step ran out of time.

    Only Prow's and ci-operator's own words count: a tool in the step may time out and recover. A step that is told to
    stop may print for minutes more. Its grace period ending shows the same thing.
    """
    found = _TIME_LIMIT.search(step.output) or _TIME_LIMIT.search(step.error) or _OWN_TIME_LIMIT.search(step.error)
    return found or (None if "received interrupt" in step.output else _GRACE_PERIOD.search(step.output))


def timed_out(step: Step, limit: re.Match[str], place: Place, tests: Sequence[str]) -> RunDiagnosis:
    """The diagnosis of a step that ran out of time.

    The limit is the cause, and the best of the last lines says what the step was stuck at.
    """
    before = step.output.partition(limit[0])[0].rpartition("\n")[0]
    last = before[-100_000:].rstrip().split("\n")[-LAST_LINES:]
    running = _STARTED_TEST.findall("\n".join(last[-3:]))[-1:]
    # The step lived on after whatever it printed earlier, unless it kept printing it.
    ranked = rank(
        one if "repeated" in one.parts or one.printed in last[-3:] else one.having(aside=1 + (one.kind != "crash"))
        for one in offered_by_output("\n".join(last), step.source, hung=True)
    )
    running = [] if any("repeated" in one.parts and one.kind == "error" for one in ranked[:1]) else running
    said = [] if running else [one.text for one in ranked[:2] if one.parts.get("aside", 0) < 2]
    evidence = distinct_quotes(SourceLine(text, step.source) for text in (limit[0], *said))
    cause = Cause(RunCause.TIME_LIMIT, failure_from_line("", (), place))
    stopped = Candidate(limit[0], "error", {"wording": STATED_ERROR, "stated": 1}, step.source, limit[0], limit.string)
    return RunDiagnosis(
        Diagnosis("timeout", cause, evidence, "proven", RERUN_ONCE),
        symptom=mask("".join(said[:1])),
        running_test=mask("".join(running)),
        limit=limit[1],
        tests=FailedTests(tuple(tests)),
        explanation=explanation_of([stopped, *ranked], [(step.source, step.output)]),
    )


def fatal_signal(step: Step) -> int:
    """The signal that killed the step's command, which a shell reports as 128 plus its number. Zero if none did."""
    statuses = _SIGNAL_STATUS.findall(f"{step.output[-1500:]}\n{step.error[:1500]}")
    return int(statuses[0]) - 128 if statuses else 0


def offered_by_pod(troubles: Sequence[str]) -> list[Candidate]:
    """Why the job's pod did not run to its end, the most direct word first. Whatever the log says, it was cut off."""
    return [
        candidate(text, "error", POD_INFO, wording=STATED_ERROR + 2, stated=1, vague=0, follows=min(place, 2))
        for place, text in enumerate(troubles)
    ]
