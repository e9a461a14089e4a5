"""Which JUnit files speak for the failed step, and which of their failures can fail a job."""

import re
from collections.abc import Mapping, Sequence

from bot.failures.quotes import Line
from bot.features.run.analysis.failed_tests import INSTALL_TEST, FailedTest, without_parents
from bot.formats.ci_operator import Step, StepGraph
from bot.formats.console_tests import failed_in_console
from bot.formats.junit import JUnit
from bot.model.report import Finding
from bot.text.wording import counted

# They describe the CI steps, or the cluster as it was found afterwards, and fail no job.
_NOT_TESTS = re.compile(r"/junit_(?:operator|job|symptoms|install_status|e2e_analysis\w*[\d-]*)\.xml$")
_INSTALL = re.compile(r"/junit_install\.xml$")
_VAGUE = ("overall", "other", "pre configuration")
_AGGREGATED = "junit-aggregated.xml"
_REPORTS_ON_OTHERS = re.compile(r"report|result")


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
    if own or step.phase != "test":
        return install + own
    others = [path for path in tests if "/gather-" not in path]
    if _REPORTS_ON_OTHERS.search(step.name):
        return others
    return [path for path in others if "-".join(path.split("/")[1:3]) not in graph.passed]


def blocking_failures(results: Mapping[str, JUnit], step: Step) -> list[FailedTest]:
    tests = [
        FailedTest(case, path)
        for path, junit in results.items()
        for case in junit.having("failed")
        if path.endswith(_AGGREGATED) or not case.name.startswith(INSTALL_TEST)
    ]
    tests = [test for test in tests if not test.is_phase] or tests
    if all(test.is_phase for test in tests) and step.phase in ("test", "job", "post"):
        excused = {case.name for junit in results.values() for case in junit.cases if case.failure}
        printed = [case for case in failed_in_console(step.output) if case.name not in excused]
        tests = [FailedTest(case, step.source) for case in printed] or tests
    return without_parents(tests)


def install_stage(results: Mapping[str, JUnit]) -> Line | None:
    """The failed case that names the stage at which the installer gave up."""
    failed = (Line(case.name, path) for path, junit in results.items() for case in junit.having("failed"))
    return next(
        (line for line in failed if line.text.startswith(INSTALL_TEST) and not line.text.endswith(_VAGUE)), None
    )


def not_blamed(results: Mapping[str, JUnit]) -> tuple[Finding, ...]:
    """Prow's page shows these in red too, so people ask."""
    flaky, informing = (sum(len(junit.having(kind)) for junit in results.values()) for kind in ("flaky", "informing"))
    counts = [counted(n, noun) for n, noun in ((flaky, "flake"), (informing, "non-blocking failure")) if n]
    summary = f"Left out, since they cannot fail a job: {' and '.join(counts)}."
    return (Finding("not-blocking", summary, data={"flaky": flaky, "informing": informing}),) if counts else ()
