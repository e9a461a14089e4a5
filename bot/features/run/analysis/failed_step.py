"""One failed step to a cause: its time limit, its failed tests, or the lines of its output that say why."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.fingerprint import fingerprint
from bot.failures.quotes import Line, distinct_quotes, worth_quoting
from bot.failures.ranking import Clues, clues_in_failure, clues_in_output
from bot.failures.strength import ASSERTION, CRASH, FAILURE_WORDS, HINT
from bot.features.run.analysis.cause import Cause, Mark
from bot.features.run.analysis.failed_tests import INSTALL_TEST, FailedTest, cause_in_tests, with_names
from bot.features.run.analysis.signatures import Catalog, Known
from bot.features.run.analysis.step_kinds import READ_THE_LOG, UNIT, kind_of, named, suite_verdict, where
from bot.formats.ci_operator import Step
from bot.model.evidence import MOST_QUOTES
from bot.text.wording import counted

# A noisy signature counts on a line that scores within this of the best, or on any of so few that none is noise.
CLOSE_TO_BEST = 1.5
FEW_LINES = 3
# Below this a line is too far from the failure, or too deep in the clean-up, for any signature.
FAR = -2

_TIMEOUT = re.compile(r"Process did not finish before (\S{1,20}) timeout|exceeded the configured timeout")
_GRACE_PERIOD = re.compile(r"Process (?:did not exit|gracefully exited) before \S{1,20} grace period()")
_OPERATOR_CONDITION = re.compile(r"Cluster operator ([\w-]+) (?:Degraded is True|Available is False)")
# The others depend on these, the earlier the more.
_FOUNDATIONS = ("etcd", "network", "kube-apiserver", "machine-api", "machine-config", "dns", "ingress")


def cause_in_step(
    step: Step, tests: Sequence[FailedTest], catalog: Catalog, job: str, install_stage: Line | None
) -> Cause:
    """`tests` are the blocking failures that belong to the step."""
    if timeout := _timeout(step):
        return _timed_out(step, timeout, tests)
    if step.phase == "pre" or all(test.is_phase for test in tests):
        return _from_output(step, tests, catalog, job, install_stage)
    aggregated = "aggregator" in step.name or "test-case-analysis" in step.name
    place = " across the child runs" if aggregated else f" in {named(step)}" if step.test else ""
    cause = cause_in_tests(tests, place, catalog)
    if not cause.evidence:
        cause = replace(cause, evidence=distinct_quotes(_without_test_text(step, suite_verdict(step))))
    if not cause.settled and UNIT.search(step.name or job):
        return replace(cause, advice="fix", remedy="Run the test locally. Retest only if it is known to flake.")
    return cause


def readable_limit(limit: str) -> str:
    """Go's `4h0m0s` as `4h`."""
    return re.sub(r"(?<=[hm])(?:0m)?0s$", "", limit)


def _from_output(
    step: Step, tests: Sequence[FailedTest], catalog: Catalog, job: str, install_stage: Line | None
) -> Cause:
    printed = clues_in_output(step.output)
    # Of a build that ran, ci-operator says only that it failed.
    reported = Clues() if printed.ending and "DockerBuildFailed" in step.error else clues_in_failure(step.error)
    # A step that sets things up may put in JUnit what it does not print.
    recorded = [Line(text, t.source) for t in tests[:2] for text in worth_quoting(clues_in_failure(t.case.failure))]
    explained = bool(recorded or reported.ranked or (printed.ranked and printed.ranked[0].score > HINT))
    known = _known(step, printed, reported, recorded, catalog)
    lines = _lines(step, printed, reported, recorded, not (known or recorded or reported.ranked or install_stage))
    if known:
        source = next((line.source for line in lines if line.text == known.match.string), step.source)
        lines.insert(int(_crashed(printed)), Line(known.match.string, source, known.match[0]))
    stage = install_stage.text.removeprefix(INSTALL_TEST) if install_stage else ""
    kind = kind_of(step, job, stage, [line.text for line in lines[:MOST_QUOTES]])
    summary = kind.summary
    if kind.category == "install":
        lines[1:1] = [Line(text, step.source) for text in _operator_at_fault(printed, lines)]
        lines += [install_stage] if install_stage else []
    elif kind.category == "test" and not known and (verdict := suite_verdict(step)):
        lines = _without_test_text(step, verdict)
        explained = len(lines) > 1
    if known:
        summary = f"{known.explanation} {summary if kind.category == 'install' else where(step)}".strip()
    elif not explained:
        unclear = "No line of its output stands out as the cause." if lines else "Its output does not say why."
        summary += f" {unclear}" if step.output else " None of its output could be read."
    trusted = explained or known or kind.advice == "retest"
    return Cause(
        kind.category,
        summary,
        distinct_quotes(lines),
        "likely" if explained else "unknown",
        kind.advice if trusted else "none",
        kind.remedy if trusted else READ_THE_LOG,
        marks=(Mark("", fingerprint(lines[0].text) if explained or known else f"{job} {step.name}"),),
    ).explained_by(known)


def _without_test_text(step: Step, verdict: str) -> list[Line]:
    """A suite's log is full of errors that failed nothing, so only an assertion or a crash is quoted from it."""
    plain = [clue.text for clue in clues_in_output(step.output).ranked if clue.strength >= ASSERTION]
    return [Line(text, step.source) for text in (*plain[:2], verdict) if text]


def _crashed(printed: Clues) -> bool:
    """After a crash, other errors are its effects."""
    return bool(printed.ranked) and printed.ranked[0].strength == CRASH


def _known(step: Step, printed: Clues, reported: Clues, recorded: Sequence[Line], catalog: Catalog) -> Known | None:
    close = [clue.text for clue in printed.ranked if clue.score >= printed.ranked[0].score - CLOSE_TO_BEST]
    if _crashed(printed):
        close = close[:1]
    elif len(printed.ending) <= FEW_LINES:
        close += printed.ending
    best = [*worth_quoting(reported), *close, *(line.text for line in recorded)]
    others = [*reported.ending, *(clue.text for clue in printed.ranked if clue.score > FAR), *printed.ending]
    return catalog.find("log", best, others, f"{step.output}\n{step.error}")


def _lines(step: Step, printed: Clues, reported: Clues, recorded: Sequence[Line], last_words: bool) -> list[Line]:
    """ci-operator's own error comes first, except for a build."""
    own = [Line(text, step.source) for text in worth_quoting(printed, last_words)]
    theirs = [Line(text, step.error_source) for text in worth_quoting(reported)]
    if step.phase in ("build", "clone") and own:
        return own + theirs
    return [*theirs[:2], *own[:2], *recorded, *own[2:], *theirs[2:]]


def _operator_at_fault(printed: Clues, lines: Sequence[Line]) -> list[str]:
    """The installer lists every unwell operator in the order of the alphabet, and most only suffer from another."""
    conditions = [(match[1], clue.text) for clue in printed.ranked if (match := _OPERATOR_CONDITION.match(clue.text))]
    verdict = set(re.findall(r"[\w-]+", lines[0].text)) if lines else set()
    order = {name: index for index, name in enumerate(_FOUNDATIONS)}
    conditions.sort(key=lambda found: (order.get(found[0], len(order)), found[0] not in verdict))
    return [text for _, text in conditions[:2]]


def _timeout(step: Step) -> re.Match[str] | None:
    """A step that is told to stop may print for minutes more. Its grace period ending shows the same thing."""
    found = _TIMEOUT.search(step.output) or _TIMEOUT.search(step.error)
    return found or (None if "received interrupt" in step.output else _GRACE_PERIOD.search(step.output))


def _timed_out(step: Step, timeout: re.Match[str], tests: Sequence[FailedTest]) -> Cause:
    limit = f"its {readable_limit(timeout[1])} limit" if timeout[1] else "its time limit"
    before = clues_in_output(step.output.partition(timeout[0])[0].rpartition("\n")[0])
    errors = [clue.text for clue in before.ranked[:1] if clue.score > FAILURE_WORDS]
    last_words = worth_quoting(Clues((), before.ending))[:1]
    summary = f"{named(step, 'Step', 'The job')} was stopped at {limit}"
    summary += ", before any test ran." if step.phase == "pre" else "."
    names = [test.name for test in tests if step.phase != "pre"]
    return Cause(
        "timeout",
        with_names(f"{summary} By then {counted(len(names), 'test')} had failed", names) if names else summary,
        distinct_quotes(Line(text, step.source) for text in (timeout[0], *last_words, *errors)),
        "proven",
        "retest",
        marks=(Mark("", f"timeout in {step.pod}"),),
        failed_tests=tuple(names),
    )
