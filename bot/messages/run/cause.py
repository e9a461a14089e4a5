"""A run's summary: one sentence for the cause, and then where it happened."""

import re
from signal import Signals
from typing import Literal

from bot.config.signatures import PLACEHOLDER
from bot.failures.names import short_test_name
from bot.failures.operators import operator_says
from bot.failures.sentences import balanced, bare, cause_words, without_debris
from bot.model.failure import Place
from bot.model.report import SUMMARY_LIMIT
from bot.runs.records import RunCause, RunDiagnosis, SignatureMatch
from bot.text.wording import counted, sentence

LONGEST_CAUSE = 180
LONGEST_SYMPTOM = 100
LONGEST_NAME = 130

_FIXED = {
    RunCause.NO_LOG: "The run failed, but it left no log or test result that could be read.",
    RunCause.NOT_A_RUN: (
        "This does not look like a Prow run: it has no readable build-log.txt, prowjob.json or failed JUnit test."
    ),
    RunCause.NO_TESTS: "This JUnit file records no test that ran.",
    RunCause.RUNNING: "This run has not finished.",
}
_FROM_THE_RANKING = (RunCause.SIGNATURE, RunCause.ERROR, RunCause.UNEXPLAINED, RunCause.NO_OUTPUT, RunCause.POD_LOST)
_SIGNALS = {
    "SIGKILL": ", often for want of memory",
    "SIGSEGV": ", a crash",
    "SIGPIPE": ", from a pipe that closed early",
}
_PHASES = {
    "clone": "The source could not be checked out.",
    "config": "ci-operator could not start the job.",
    "setup": "CI could not prepare the job's inputs{named}.",
    "build": "An image{named} did not build.",
    "release": "CI could not assemble or publish the images{named}.",
    "lease": "No test ran.",
    "cleanup": "The tests passed, but CI could not hand back its lease.",
}


def filled(template: str, match: SignatureMatch) -> str:
    """A signature's explanation or next step, with `{name}` replaced by what that group matched."""
    return PLACEHOLDER.sub(lambda placeholder: match.groups[placeholder[1]], template)


def cause_and_place(found: RunDiagnosis) -> tuple[str, str]:
    kind, step = found.diagnosis.cause.kind, found.place.step
    if _is_unclear(found):
        return _unclear(found)
    if found.picked:
        return _within_limit(sentence(cause_words(operator_says(found.picked), LONGEST_CAUSE)), _place(found))
    if kind == RunCause.SIGNATURE and found.match:
        return _within_limit(without_debris(filled(found.match.signature.explanation, found.match)), _place(found))
    if kind in (RunCause.ERROR, RunCause.POD_LOST):
        return _within_limit(_in_the_logs_words(found), _place(found), _signal(found), _stage(found))
    if kind in (RunCause.FAILED_IN_CHILDREN, RunCause.TOO_FEW_CHILDREN):
        return _from_child_counts(found)
    if kind == RunCause.TIME_LIMIT:
        return _time_limit(found), _tests(found, "By then ", "had failed") if found.tests.names else ""
    if kind == RunCause.ABORTED:
        why = filled(found.match.signature.explanation, found.match) if found.match else ""
        return f"The run was aborted{_during(step)}.", why or "A new push, a closed PR or a manual stop does this."
    if kind == RunCause.LOG_CUT:
        return "The log is cut.", f"It shows only that {step}, a closing step, failed, and not what came before."
    if kind == RunCause.PASSED:
        ran = found.tests.examined
        return f"{counted(ran, 'test')} ran, with no blocking failure." if ran else "This run passed.", ""
    return _FIXED[RunCause(kind)], f"It has reached step {step}." if kind == RunCause.RUNNING and step else ""


def cause_in_brief(found: RunDiagnosis) -> str:
    """The cause in one sentence, for a list of causes, which has no room for quotes."""
    if _is_unclear(found) and found.failure.error:
        return f"The cause is unclear. The likeliest line: {sentence(cause_words(found.failure.error, LONGEST_CAUSE))}"
    return cause_and_place(found)[0]


def is_quoted_whole(found: RunDiagnosis) -> bool:
    """Whether `cause_in_brief` has all that the first quote would show."""
    error = bare(found.failure.error).rstrip(" ,:.")
    return quotes_are(found) == "repeats-cause" or (_is_unclear(found) and 0 < len(error) <= LONGEST_CAUSE)


def quotes_are(found: RunDiagnosis) -> Literal["proof", "likeliest", "repeats-cause"]:
    if _is_unclear(found):
        return "likeliest"
    error = found.picked or found.failure.error
    in_logs_words = found.picked or found.diagnosis.cause.kind in (RunCause.ERROR, RunCause.POD_LOST)
    # A test's file and line are worth the repetition.
    is_whole = bare(error).rstrip(" ,:") == cause_words(error, LONGEST_CAUSE) and ".go:" not in error.removesuffix(
        bare(error)
    )
    return "repeats-cause" if in_logs_words and is_whole and not found.operator else "proof"


def _is_unclear(found: RunDiagnosis) -> bool:
    is_teams = found.match and found.match.is_teams and found.diagnosis.cause.kind == RunCause.SIGNATURE
    return found.diagnosis.confidence == "unknown" and found.diagnosis.cause.kind in _FROM_THE_RANKING and not is_teams


def _unclear(found: RunDiagnosis) -> tuple[str, str]:
    """The summary of a failure whose cause was not found.

    Where it failed comes first. The quotes follow as the likeliest lines.
    """
    where = _place(found).removesuffix(".") or ("The job failed" if found.place.job else "")
    if found.diagnosis.cause.kind == RunCause.NO_OUTPUT and where:
        return f"{where}, and none of its output could be read.", ""
    first = f"{where}, and the cause is unclear." if where else "The cause is unclear from this text."
    return _within_limit(first, _signal(found), _stage(found))


def _within_limit(cause: str, *others: str) -> tuple[str, str]:
    """The cause and the place, cut to the summary's length.

    A sentence that does not fit in the summary is left out whole.
    """
    place = ""
    for other in filter(None, others):
        if len(cause) + len(place) + len(other) + 2 <= SUMMARY_LIMIT or not place:
            place = f"{place} {other}".strip()
    return cause, place


def _signal(found: RunDiagnosis) -> str:
    if not found.signal:
        return ""
    name = Signals(found.signal).name
    return f"Exit status {128 + found.signal} means that it was killed by {name}{_SIGNALS.get(name, '')}."


def _in_the_logs_words(found: RunDiagnosis) -> str:
    if found.diagnosis.cause.kind == RunCause.POD_LOST:
        why = f": {cause_words(found.failure.error, LONGEST_CAUSE)}" if found.failure.error else ""
        return sentence(f"Prow could not run the job's pod to its end{why}")
    if found.pod:
        return sentence(f"Pod {found.pod} logged: {cause_words(found.failure.error, LONGEST_CAUSE)}")
    if found.operator:
        words = cause_words(operator_says(found.failure.error), LONGEST_CAUSE)
        return sentence(f"The {found.operator} operator reports: {words}")
    return sentence(cause_words(found.failure.error, LONGEST_CAUSE))


def _stage(found: RunDiagnosis) -> str:
    """What the cause led to: a signature's words for it, or else the log's."""
    if found.match and not found.operator:
        return filled(found.match.signature.explanation, found.match)
    if found.symptom and not found.operator:
        return sentence(f"It ended with: {cause_words(found.symptom, LONGEST_SYMPTOM)}")
    return ""


def _place(found: RunDiagnosis) -> str:
    place, category = found.place, found.diagnosis.category
    if found.tests.names:
        return _tests(found)
    if category == "install":
        stage = f" at the {found.install_stage} stage" if found.install_stage else ""
        return f"The install failed{stage}{_inside(place)}."
    if place.phase in _PHASES:
        return _PHASES[place.phase].format(named=f" ({_name(place)})" if place.step else "")
    if not place.step:
        return ""
    if place.phase == "post":
        return f"The tests passed, and then step {_name(place)} failed."
    if category == "upgrade":
        return f"The upgrade failed{_inside(place)}."
    return f"Step {_name(place)} failed{' before any test ran' if place.phase == 'pre' else ''}."


def _tests(found: RunDiagnosis, opening: str = "", failed: str = "failed") -> str:
    """Which tests failed. Names the first test only. The thread has the others."""
    tests, children = found.tests, found.children
    name, others = _test(tests.names[0]), len(tests.names) - 1
    where = " across the child runs" if tests.of_child_runs else "" if opening else _inside(found.place)
    more = f" and {counted(others, 'more test')}" if others else ""
    text = f"{opening}{name}{more} {failed}{where}"
    if children:
        return f"{text}; {children.alike} of the {children.read} read had this cause."
    sharing = tests.errors[0].count if tests.errors else 0
    if sharing > 1 and sharing == len(tests.names):
        return f"{text}, {'both' if sharing == 2 else 'all'} with this error."
    sample = f"the {tests.examined} examined" if tests.examined <= others else "them"
    return f"{text}, {sharing} of {sample} with this error." if sharing > 1 else f"{text}."


def _from_child_counts(found: RunDiagnosis) -> tuple[str, str]:
    tests = found.tests
    if not tests.child_failures:
        unjudged = _test(tests.names[0]) if len(tests.names) == 1 else counted(len(tests.names), "test")
        return "Too few child runs reported results.", f"{unjudged} could not be judged."
    share = f"{tests.child_failures} of {counted(tests.child_passes + tests.child_failures, 'child run')}"
    more = f"{counted(len(tests.names) - 1, 'more test')} failed too." if tests.names[1:] else ""
    return f"{_test(tests.names[0])} failed in {share}.", more


def _test(name: str) -> str:
    """A test's name for use in a sentence. A name of several words is set off from the sentence around it."""
    short = balanced(without_debris(short_test_name(name, LONGEST_NAME)))
    return f'"{short}"' if " " in short else short


def _time_limit(found: RunDiagnosis) -> str:
    place = found.place
    limit = f"its {re.sub(r'(?<=[hm])(?:0m)?0s$', '', found.limit)} limit" if found.limit else "its time limit"
    if not place.phase:
        return f"The job was stopped at {limit}{_during(place.step)}."
    what = f"Step {_name(place)}" if place.step else "The job"
    stuck = f", after printing: {cause_words(found.symptom, LONGEST_CAUSE)}" if found.symptom else ""
    stuck = f", while running {_test(found.running_test)}" if found.running_test else stuck
    return sentence(f"{what} was stopped at {limit}{stuck}")


def _name(place: Place) -> str:
    return without_debris(place.step.strip("[]"))


def _inside(place: Place) -> str:
    return f" in step {_name(place)}" if place.step else ""


def _during(step: str) -> str:
    return f" during step {without_debris(step)}" if step else ""
