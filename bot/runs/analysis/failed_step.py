"""One failed step to a diagnosis: every source offers its lines, and the best of them leads."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.failures.cues import FAILURE_WORDS, HINT, STATED_ERROR
from bot.failures.explanation import explanation_of
from bot.failures.failed_test import offered_by_test
from bot.failures.output import NO_BASELINE, Baseline, offered_by_output
from bot.failures.pasted import is_prose
from bot.failures.ranking import Candidate, candidate, rank
from bot.formats.ci_operator import Step
from bot.formats.junit import JUnit
from bot.model.failure import Place
from bot.runs.analysis.categories import StepKind, step_kind, suite_verdict, workload_of_tests
from bot.runs.analysis.children import as_aggregate
from bot.runs.analysis.conclude import conclude
from bot.runs.analysis.conditions import offered_by_operators
from bot.runs.analysis.endings import fatal_signal, time_limit, timed_out
from bot.runs.analysis.failed_tests import INSTALL_TEST, UPGRADE, FailedTest, grouped_tests, summary_of
from bot.runs.analysis.results import install_stage, tests_having
from bot.runs.analysis.signatures import Catalog
from bot.runs.analysis.vocabularies import ERRORS, STEPS
from bot.runs.records import RunCause, RunDiagnosis

# Beside tests that say why they failed, only this much of the suite's output is read.
SUITE_TAIL = 10_000
CLOSING_LINES = 20
MOST_TEXTS_SEARCHED = 100

_INSTALLER_EXIT = re.compile(r"Installer exit with code ")


class StepFacts(Struct, frozen=True):
    """The step to blame, with the best of its output that was found.

    `tests` are its blocking failures, and `elsewhere` the lines that other files offer: the pod's record, the trail.
    """

    step: Step
    job: str = ""
    results: Mapping[str, JUnit] = {}
    tests: Sequence[FailedTest] = ()
    baseline: Baseline = NO_BASELINE
    elsewhere: Sequence[Candidate] = ()

    @property
    def place(self) -> Place:
        return Place(self.job, self.step.name, self.step.phase)


def diagnose_step(facts: StepFacts, catalog: Catalog) -> RunDiagnosis:
    step = facts.step
    if limit := time_limit(step):
        return timed_out(step, limit, facts.place, [test.name for test in facts.tests if step.phase != "pre"])
    has_tests = step.phase != "pre" and not all(test.is_phase for test in facts.tests)
    found = _with_tests(facts, catalog) if has_tests else _without_tests(facts, catalog)
    return replace(found, signal=0 if has_tests else fatal_signal(step))


def _with_tests(facts: StepFacts, catalog: Catalog) -> RunDiagnosis:
    step, groups = facts.step, grouped_tests(facts.tests, catalog)
    offered = [one for group in groups for one in group.offered]
    output = step.output[-SUITE_TAIL:].partition("\n")[2] if offered and len(step.output) > SUITE_TAIL else step.output
    # A Go test that runs a Ginkgo suite has no text of its own. Otherwise the output's assertions are other tests'.
    is_wrapper = not offered and len(facts.tests) == 1 and facts.tests[0].name.isidentifier()
    offered += _beside_tests(offered_by_output(output, step.source, facts.baseline), step, is_wrapper, bool(offered))
    # A flake is never blamed, but it may hold the message of an operator that a blocking failure names.
    others = [*tests_having("flaky", facts.results), *facts.tests[:MOST_TEXTS_SEARCHED][::-1]]
    texts = [(step.output, step.source), *((test.text, test.source) for test in others)]
    offered += catalog.marked("failure", [*offered_by_operators(rank(offered), texts, is_install=False)])
    ranked = rank([*offered, *catalog.marked("log", facts.elsewhere)])
    said = " ".join(f"{test.name} {test.text[:1000]}" for test in facts.tests[:3])
    leading = groups[0].tests
    category = "upgrade" if leading[0].standing == UPGRADE else "test"
    kind = StepKind(category, workload_of_tests(step, step.name or facts.job, said))
    tests = summary_of(groups, facts.tests)
    found = conclude(ranked, catalog, kind, facts.place, [test.name for test in leading], tests)
    lesser = tuple(replace(group.failure, place=facts.place) for group in groups[1:])
    ends = [(step.source, step.output), *((group.tests[0].source, group.tests[0].text) for group in groups[:2])]
    found = replace(
        found, diagnosis=replace(found.diagnosis, other_failures=lesser), explanation=explanation_of(ranked, ends)
    )
    is_aggregate = STEPS.has("judges-other-runs", step.name) or found.error_kind == "other-runs"
    return as_aggregate(found) if is_aggregate else found


def _without_tests(facts: StepFacts, catalog: Catalog) -> RunDiagnosis:
    step = facts.step
    earlier, *closing = step.output.rsplit("\n", CLOSING_LINES)
    output = "\n".join([earlier, *(line for line in closing if not ERRORS.has("just-failed", line))])
    printed = [one._replace(document=step.output) for one in offered_by_output(output, step.source, facts.baseline)]
    # A step that sets things up may put in JUnit what it does not print.
    recorded = [one for test in facts.tests[:2] for one in offered_by_test(test.case.failure, "", test.source)]
    offered = [*_reported(step, bool(printed)), *printed, *(one.having(stated=0) for one in recorded)]
    ranked = rank(catalog.marked("log", rank(offered), f"{step.output}\n{step.error}", step.source))
    stage = install_stage(facts.results)
    stage_name = stage.text.removeprefix(INSTALL_TEST) if stage else ""
    kind = step_kind(step, facts.job, stage_name, ranked)
    if kind.category == "test" and suite_verdict(step):
        ranked = _beside_tests(ranked, step, True, False)
    if stage and kind.category == "install":
        ranked.append(Candidate(stage.text, "last-words", {"wording": HINT + 0.5}, stage.source))
    # An install that is tried again starts afresh.
    texts = [("".join(_INSTALLER_EXIT.split(step.output)[-2:]), step.source)]
    operators = offered_by_operators(ranked, texts, kind.category == "install")
    ranked = rank([*ranked, *catalog.marked("log", [*facts.elsewhere, *operators])])
    found = conclude(ranked, catalog, kind, facts.place)
    diagnosis = found.diagnosis
    if diagnosis.cause.kind == RunCause.UNEXPLAINED and not step.output.strip():
        diagnosis = replace(diagnosis, cause=replace(diagnosis.cause, kind=RunCause.NO_OUTPUT))
    ends = [(step.source, step.output), (step.error_source, step.error)]
    return replace(found, diagnosis=diagnosis, install_stage=stage_name, explanation=explanation_of(ranked, ends))


def _reported(step: Step, has_output: bool) -> list[Candidate]:
    """What ci-operator says of the step. Of a container or a build that ran, it says only that it failed."""
    first, _, rest = step.error.partition("\n")
    if ERRORS.has("just-failed", first) and is_prose(rest):  # in a paste, a person's remark may follow
        return [] if step.output.strip() else [Candidate(first, "last-words", {"wording": 1}, step.error_source)]
    lines = [line for line in step.error.split("\n") if not ERRORS.has("just-failed", line)]
    is_own = not (has_output and step.phase in ("build", "clone"))
    return [
        one.having(stated=is_own, wording=max(one.parts["wording"], 0 if at else STATED_ERROR))._replace(kind="error")
        for at, one in enumerate(offered_by_test("\n".join(lines), "", step.error_source))
    ]


def _beside_tests(printed: Sequence[Candidate], step: Step, is_own: bool, has_messages: bool) -> list[Candidate]:
    """The printed lines that compete with the failed tests' own.

    A suite's output is full of errors that failed nothing, unless they are its own assertions or crashes.
    """
    offered = [
        one.having(aside=one.parts.get("aside", 0) + (1.3 * (not is_own) if one.kind in ("assertion", "crash") else 2))
        for one in printed
    ]
    if not has_messages and (verdict := suite_verdict(step)):
        offered.append(candidate(verdict, "last-words", step.source, wording=FAILURE_WORDS - 3, vague=0, reason=0))
    return offered
