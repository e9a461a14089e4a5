"""Which JUnit files speak for the failed step, and which of their failures can fail a job."""

import re
from collections.abc import Mapping, Sequence

from bot.failures.quotes import SourceLine
from bot.formats.ci_operator import Step, StepGraph
from bot.formats.console_tests import failed_in_console
from bot.formats.junit import JUnit, Outcome
from bot.runs.analysis.failed_tests import INSTALL_TEST, FailedTest, without_parents
from bot.runs.analysis.vocabularies import STEPS

# They describe the CI steps, or the cluster as it was found afterwards, and fail no job.
_NOT_TESTS = re.compile(r"/junit_(?:operator|job|symptoms|install_status|e2e_analysis\w*[\d-]*)\.xml$")
_INSTALL = re.compile(r"/junit_install\.xml$")
_VAGUE_STAGES = ("overall", "other", "pre configuration")
_AGGREGATED = "junit-aggregated.xml"
_MONITORS = "e2e-monitor-tests"
_NON_BLOCKING = "*** NON-BLOCKING FAILURE"


def relevant_files(paths: Sequence[str], step: Step, graph: StepGraph) -> list[str]:
    install = [path for path in paths if _INSTALL.search(path)] if step.phase == "pre" else []
    if step.phase not in ("pre", "test", "job", "post"):
        return []
    tests = [path for path in paths if not _NOT_TESTS.search(path) and not _INSTALL.search(path)]
    # An aggregator's folder may hold copies of its children's files.
    tests = [path for path in tests if path.endswith(_AGGREGATED)] or tests
    if not step.test:
        return tests
    own = [path for path in tests if f"/{step.name}/" in path]
    if own or step.phase not in ("pre", "test"):
        return install + own
    others = [path for path in tests if "/gather-" not in path]
    if STEPS.has("reports-on-other-steps", step.name):
        return others
    return install + [path for path in others if "-".join(path.split("/")[1:3]) not in graph.passed]


def tests_having(outcome: Outcome, results: Mapping[str, JUnit]) -> list[FailedTest]:
    return [FailedTest(case, path) for path, junit in results.items() for case in junit.having(outcome)]


def blocking_failures(results: Mapping[str, JUnit], step: Step) -> list[FailedTest]:
    """The tests that failed the step: from JUnit, and from its output where the files leave the suite's own out."""
    failed = tests_having("failed", results)
    tests = [test for test in failed if test.source.endswith(_AGGREGATED) or not test.name.startswith(INSTALL_TEST)]
    real = [test for test in tests if not test.is_phase]
    only_monitors = all(_MONITORS in path for path in results)
    if (not real or only_monitors) and step.phase in ("test", "job", "post"):
        recorded = {case.name for junit in results.values() for case in junit.cases if case.failure}
        printed = (case for case in failed_in_console(step.output) if case.name not in recorded)
        real += [FailedTest(case, step.source) for case in printed if not case.failure.startswith(_NON_BLOCKING)]
    return without_parents(real or tests)


def install_stage(results: Mapping[str, JUnit]) -> SourceLine | None:
    """The failed case that names the stage at which the installer gave up."""
    stages = (test for test in tests_having("failed", results) if test.name.startswith(INSTALL_TEST))
    return next((SourceLine(t.name, t.source) for t in stages if not t.name.endswith(_VAGUE_STAGES)), None)
