"""The lines that a step's blocking tests offer to the ranking, with parents collapsed and shared errors grouped."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.failures.build import failure_from_line
from bot.failures.failed_test import offered_by_test
from bot.failures.fingerprint import fingerprint
from bot.failures.grouping import Tie, group_by_cause
from bot.failures.innermost import innermost, without_label
from bot.failures.ranking import Candidate, rank
from bot.formats.junit import Case
from bot.model.failure import Failure
from bot.runs.analysis.signatures import Catalog
from bot.runs.analysis.vocabularies import TESTS
from bot.runs.records import FailedTests, SharedError

MOST_EXAMINED = 60
# From this many tests on, one error among them is a shared cause and no coincidence.
SHARED = 3
CROWD = 8

INSTALL_TEST = "install should succeed: "
_TEARDOWN = "/Teardown"
# How minor a test's failure is beside the others, as in tables/tests.toml.
UPGRADE, _ORDINARY, _MONITOR, _TOO_FEW_RUNS = -3, 0, 1, 6
_NEVER_FAILED = re.compile(r"\bfailed 0 times|not enough data to aggregate")


class FailedTest(NamedTuple):
    case: Case
    source: str

    @property
    def name(self) -> str:
        """The name to show. go-junit-report names every package that did not build alike."""
        return f"{self.case.classname} {self.case.name}" if self.case.name.endswith(" failed]") else self.case.name

    @property
    def is_phase(self) -> bool:
        """Whether it is no real test.

        kubetest records its own phases, such as bringing a cluster up, as if they were tests.
        """
        return self.source.endswith("junit_runner.xml")

    @property
    def text(self) -> str:
        failure, output = self.case.failure, self.case.output
        return output if failure in output else f"{failure}\n{output}".strip()

    @property
    def standing(self) -> int:
        if _NEVER_FAILED.search(self.case.failure[:300]):
            return _TOO_FEW_RUNS
        term = TESTS.first(self.name)
        return term.rank if term else _MONITOR if "monitor" in self.source else _ORDINARY


class TestGroup(NamedTuple):
    """Tests that failed with one error, and the lines that the first of them offers, best first."""

    tests: Sequence[FailedTest]
    offered: Sequence[Candidate]

    @property
    def failure(self) -> Failure:
        return failure_from_line(self.offered[0].text if self.offered else "", (test.name for test in self.tests))


def without_parents(tests: Sequence[FailedTest]) -> list[FailedTest]:
    """The failed tests without those that only hold subtests.

    A Go test fails whenever one of its subtests does. Each name is kept once. A parent with an error of its own stays
    if only its teardown failed below it, since that came afterwards.
    """
    children = [(test.name, test.name[: slash.start()]) for test in tests for slash in re.finditer("/", test.name)]
    parents = {parent for name, parent in children if not name.endswith(_TEARDOWN)}
    cleaned_up = {parent for _, parent in children} - parents
    for test in (test for test in tests if test.name in cleaned_up):
        if all(one.parts["wording"] < 4 for one in offered_by_test(test.case.failure)):
            parents.add(test.name)
    first = {test.name: test for test in reversed(tests)}
    return [test for test in tests if test.name not in parents and first[test.name] is test]


def grouped_tests(tests: Sequence[FailedTest], catalog: Catalog) -> list[TestGroup]:
    """The tests grouped by their error.

    The group with the best line first. Of a long list, only a sample is examined.
    """
    examined = [TestGroup([test], _offered(test, catalog)) for test in _sample(tests)]
    groups = [
        TestGroup([one.tests[0] for one in group.members], group.members[0].offered)
        for group in group_by_cause(examined, lambda one: one.failure, _ties(examined))
    ]
    standings = [_standing(group, catalog, len(groups) >= CROWD) for group in groups]
    least = min((standing for group, standing in zip(groups, standings, strict=True) if group.offered), default=0)
    weighed = []
    for group, standing in zip(groups, standings, strict=True):
        names = tuple(test.name for test in group.tests)
        offered = [one.having(minor=standing - least)._replace(tests=names) for one in group.offered]
        weighed.append(group._replace(offered=offered))
    return sorted(weighed, key=lambda group: -group.offered[0].score if group.offered else math.inf)


def summary_of(groups: Sequence[TestGroup], tests: Sequence[FailedTest]) -> FailedTests:
    """The record of a step's failed tests. One test of each error is named first."""
    ordered = [*(group.tests[0] for group in groups), *(test for group in groups for test in group.tests), *tests]
    errors = tuple(SharedError(group.tests[0].name, len(group.tests), group.failure.error) for group in groups)
    names, examined = tuple(dict.fromkeys(test.name for test in ordered)), sum(one.count for one in errors)
    unjudged = sum(bool(_NEVER_FAILED.search(test.case.failure, 0, 300)) for test in tests)
    return FailedTests(names, errors, examined, unjudged=unjudged)


def _offered(test: FailedTest, catalog: Catalog) -> list[Candidate]:
    offered = offered_by_test(test.case.failure, test.case.output, test.source)
    return rank(catalog.marked("failure", offered, test.text, test.source, test.name))


def _standing(group: TestGroup, catalog: Catalog, is_crowded: bool) -> float:
    first, count = group.tests[0], len(group.tests)
    # Among many unrelated errors, a monitor that saw a node, an operator or a backend go down is the best lead.
    if is_crowded and first.standing == _MONITOR and catalog.find("test", [first.name]):
        return _ORDINARY - 1.5
    return first.standing - (math.log2(count) if count >= SHARED and first.standing <= _MONITOR else 0)


def _sample(tests: Sequence[FailedTest]) -> list[FailedTest]:
    """The tests to examine.

    From all over a long list, since neighbours tend to fail alike, and with the monitors, which may say why.
    """
    # Of a very long list only the first tests keep their text, and the others show nothing.
    ordered = sorted(tests, key=lambda test: (not test.text, test.standing))
    monitors = [test for test in ordered if test.text and test.standing == _MONITOR][:10]
    spread = [*ordered[:20], *ordered[20 :: len(ordered) // MOST_EXAMINED + 1], *monitors]
    return list({test.name: test for test in spread}.values())


def _ties(examined: Sequence[TestGroup]) -> Iterator[Tie]:
    """Ties between tests that share an error.

    Within one run, even a vague error is shared if its words are the same. So is an outage, whatever its host.
    """
    first_with: dict[tuple[str, bool], int] = {}
    for index, one in enumerate(examined):
        cause = innermost(error := one.failure.error)
        if words := cause.phrase.lower() if cause.kind and cause.kind.by_host else fingerprint(without_label(error)):
            yield Tie(first_with.setdefault((words, one.tests[0].standing == _TOO_FEW_RUNS), index), index, "same-run")
