"""What kind of failure a step's is when no test explains it, from its phase, its name and its error."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.failures.cues import HINT
from bot.failures.kinds import kind_of
from bot.failures.operators import is_about_the_cluster
from bot.failures.ranking import Candidate
from bot.formats.ci_operator import Step
from bot.runs.advice import Workload
from bot.runs.analysis.vocabularies import ERRORS, STEPS


class StepKind(NamedTuple):
    category: str
    workload: Workload


_MAKE_TARGET = re.compile(r"make(?:\[\d+\])?: \*\*\* \[(?:\S+:\d+: )?([\w./-]+)\] Error")
_SLOW_TEST = re.compile(r"--- FAIL: \S+ \(\d\d+\.")
_BY_PHASE = {
    "clone": StepKind("infrastructure", "script"),
    "config": StepKind("config", "script"),
    "setup": StepKind("infrastructure", "script"),
    "build": StepKind("build", "change"),
    "release": StepKind("infrastructure", "script"),
    "lease": StepKind("infrastructure", "cluster"),
    "cleanup": StepKind("infrastructure", "clean-up"),
    "post": StepKind("step", "clean-up"),
}


def suite_verdict(step: Step) -> str:
    """The line in which a test suite says that it failed."""
    return next((line for line in reversed(step.output[-5000:].splitlines()) if ERRORS.has("suite-failed", line)), "")


def step_kind(step: Step, job: str, install_stage: str, lines: Sequence[Candidate]) -> StepKind:
    """What kind of failure the step's is. `lines` are those that explain the failure, best first."""
    decisive = lines[0] if lines else Candidate("", "last-words", {})
    lines = [line for line in lines[:5] if line is decisive or line.having(vague=0, follows=0).score > HINT]
    if ERRORS.has("never-ran", step.error):
        return StepKind("infrastructure", "cluster")
    if step.phase in ("clone", "job") and ERRORS.has("conflict", decisive.text):
        return StepKind("build", "change")
    # A script often follows a tool's error with its own words for what it was fetching.
    fetching = ERRORS.has("transfer", decisive.text)
    outside = any(map(_is_outside, lines[: 1 + fetching])) and not suite_verdict(step)
    if outside and step.phase == "post":
        return StepKind("infrastructure", "clean-up")
    if step.phase in _BY_PHASE and not (outside and step.phase in ("build", "config")):
        return _BY_PHASE[step.phase]
    if _is_install(step, install_stage, lines, outside and fetching):
        return StepKind("install", "script")
    if outside:
        return StepKind("infrastructure", "script")
    if step.phase != "pre":
        return _in_test_phase(step, step.name or job or _failed_target(step.output), decisive)
    if decisive.kind != "shell" and (STEPS.has("acquires", step.name) or ERRORS.has("no-lease", decisive.text)):
        return StepKind("infrastructure", "cluster")
    return StepKind("step", "script")


def _failed_target(output: str) -> str:
    """In a paste, the make target that failed says what was running, as a step's name would."""
    return "".join(_MAKE_TARGET.findall(output[-3000:])[-1:])


def _is_outside(line: Candidate) -> bool:
    """Whether the line blames an outside service. A finding quotes source text, which may speak of any error."""
    kind = kind_of(line.text)
    return line.kind != "finding" and bool(kind and kind.outside) and not is_about_the_cluster(line.text)


def _is_install(step: Step, stage: str, lines: Sequence[Candidate], failed_download: bool) -> bool:
    """Whether the step failed at installing a cluster.

    The step's name counts least: it may have stopped before it got to the install.
    """
    if (stage and not STEPS.has("acquires", step.name)) or any(ERRORS.has("no-cluster", line.text) for line in lines):
        return True
    if (
        failed_download
        or any(line.kind == "shell" and "routine" not in line.parts for line in lines[:1])
        or STEPS.has("adds-on", step.name)
    ):
        return False
    is_named_so = STEPS.has("installs", step.name) and not STEPS.has("prepares", step.name)
    return (is_named_so and bool(step.test or step.phase == "pre")) or any(
        ERRORS.has("no-install", line.text) for line in lines[:1]
    )


def _in_test_phase(step: Step, name: str, decisive: Candidate) -> StepKind:
    if STEPS.has("lints", name) and not step.test:
        return StepKind("test", "change")
    if decisive.kind == "compile":
        return StepKind("build", "change")
    if STEPS.has("unit", name):
        return StepKind("test", "change")
    if suite_verdict(step) or decisive.kind == "assertion":
        return StepKind("test", workload_of_tests(step, name, decisive.text))
    if not step.test:
        return _without_multi_stage(step, name, decisive)
    if decisive.kind == "shell":
        return StepKind("step", "script")
    if STEPS.has("upgrades", name) or ERRORS.has("no-upgrade", decisive.text):
        return StepKind("upgrade", "cluster")
    if STEPS.has("checks", name) or ERRORS.has("over-a-limit", decisive.text):
        # A check that could not even look is a broken step.
        return StepKind("step" if ERRORS.has("could-not-run", decisive.text) else "test", "cluster")
    return StepKind("step", "script")


def _without_multi_stage(step: Step, name: str, decisive: Candidate) -> StepKind:
    if decisive.kind == "finding":
        return StepKind("test", "change")
    if ERRORS.has("image-build", decisive.text) or STEPS.has("builds", name):
        return StepKind("build", "change")
    workload: Workload = "cluster" if ERRORS.has("needs-a-cluster", name) and decisive.kind != "shell" else "unknown"
    return StepKind("step" if name or decisive.kind == "shell" else "unknown", workload)


def workload_of_tests(step: Step, name: str, text: str) -> Workload:
    """What the failed tests ran against.

    A unit test fails alike on every run. `name` is the step's or the job's, and `text` is what the tests said.
    """
    if STEPS.has("unit", name):
        return "change"
    last = step.output[-2000:]
    is_e2e = name or step.test or ERRORS.has("needs-a-cluster", f"{text} {last}") or _SLOW_TEST.search(last)
    return "cluster" if is_e2e else "change"
