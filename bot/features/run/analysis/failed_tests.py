"""Blocking test failures to one cause: parents collapsed, shared errors grouped, the most telling test first."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.failures.build import failure_from_line
from bot.failures.finder import explain_output, explain_test_failure
from bot.failures.fingerprint import fingerprint
from bot.failures.grouping import Tie, group_by_cause
from bot.failures.innermost import innermost, without_label
from bot.failures.kinds import KINDS
from bot.failures.operators import operators_named
from bot.failures.reasons import is_telling
from bot.features.run.analysis.advice import Workload
from bot.features.run.analysis.categories import StepKind
from bot.features.run.analysis.conclude import conclude
from bot.features.run.analysis.deepest import Lead, is_symptom, more_specific, operators_own_message
from bot.features.run.analysis.records import FailedTests, RunDiagnosis, SharedError, SignatureMatch
from bot.features.run.analysis.signatures import Catalog
from bot.features.run.analysis.vocabularies import TESTS
from bot.formats.junit import Case
from bot.model.failure import Failure, Place

MOST_EXAMINED = 60
MOST_UNRELATED = 3
# From this many tests on, one error among them is a shared cause and no coincidence.
SHARED = 3
CROWD = 8
LOGGED_TAIL = 20_000
# A message this long is a dump.
DUMP = 600

INSTALL_TEST = "install should succeed: "
_TEARDOWN = "/Teardown"
_UPGRADE, _ORDINARY, _MONITOR, _CONSEQUENCE, _TOO_FEW_RUNS = range(5)
_HEADING = re.compile(r"[1-9]\d* [a-z][^:]*|.*:")
_OPERATOR_DOWN = re.compile(r"Cluster operator [a-z-]+ is (?:not available|degraded)")
_NEVER_FAILED = re.compile(r"\bfailed 0 times|not enough data to aggregate")


class FailedTest(NamedTuple):
    case: Case
    source: str

    @property
    def name(self) -> str:
        """go-junit-report names every package that did not build alike."""
        return f"{self.case.classname} {self.case.name}" if self.case.name.endswith(" failed]") else self.case.name

    @property
    def is_phase(self) -> bool:
        """kubetest records its own phases, such as bringing a cluster up, as if they were tests."""
        return self.source.endswith("junit_runner.xml")

    @property
    def text(self) -> str:
        failure, output = self.case.failure, self.case.output
        return output if failure in output else f"{failure}\n{output}".strip()


class _Examined(NamedTuple):
    test: FailedTest
    leads: list[Lead]
    failure: Failure
    match: SignatureMatch | None


_Group = Sequence[_Examined]


def without_parents(tests: Sequence[FailedTest]) -> list[FailedTest]:
    """A Go test fails whenever one of its subtests does. Each name is kept once.

    A parent with an error of its own stays if only its teardown failed below it, since that came afterwards.
    """
    children = [(test.name, test.name[: slash.start()]) for test in tests for slash in re.finditer("/", test.name)]
    parents = {parent for name, parent in children if not name.endswith(_TEARDOWN)}
    cleaned_up = {parent for _, parent in children} - parents
    silent = (test for test in tests if test.name in cleaned_up)
    parents |= {test.name for test in silent if not explain_test_failure(test.case.failure).is_convincing}
    first = {test.name: test for test in reversed(tests)}
    return [test for test in tests if test.name not in parents and first[test.name] is test]


def diagnose_tests(
    tests: Sequence[FailedTest], flakes: Sequence[FailedTest], place: Place, workload: Workload, catalog: Catalog
) -> RunDiagnosis:
    """`flakes` are never blamed, but one may hold the message of an operator that a blocking failure names."""
    # Of a very long list only the first tests keep their text, and the others show nothing.
    ordered = sorted(tests, key=lambda test: (not test.text, _rank(test)))
    examined = [_examine(test, place, catalog) for test in _sample(ordered)]
    groups = _grouped(examined)
    lead = groups[0][0]
    leads = [line for group in groups for line in group[0].leads[:1]]
    if len(groups[0]) >= SHARED:
        leads[1:1] = lead.leads[1:2]
    leads += [line for group in groups[:2] for line in group[0].leads[1:]]
    deeper = _operators_message(lead, [*ordered[:MOST_EXAMINED], *flakes]) or _detail(lead)
    deeper = deeper or _from_other_tests(lead, [group[0] for group in groups[1:]])
    is_upgrade = _rank(lead.test) == _UPGRADE
    # A signature advises on the run only if it explains most of it.
    explains_most = is_upgrade or 2 * len(groups[0]) >= len(examined) or len(groups) <= MOST_UNRELATED
    match = (
        lead.match if lead.match and (explains_most or lead.match.is_teams or not lead.match.signature.advice) else None
    )
    if deeper and not (match and match.is_teams):
        match = catalog.find("failure", [deeper.text]) or match
    kind = StepKind("upgrade" if is_upgrade else "test", workload)
    found = conclude(leads, deeper, match, kind, place, [one.test.name for one in groups[0]])
    ranked = [*(group[0] for group in groups), *(one for group in groups for one in group)]
    names = tuple(dict.fromkeys([*(one.test.name for one in ranked), *(test.name for test in ordered)]))
    errors = tuple(SharedError(group[0].test.name, len(group), group[0].failure.error) for group in groups)
    others = tuple(failure_from_line(g[0].failure.error, (one.test.name for one in g), place) for g in groups[1:])
    return replace(
        found,
        diagnosis=replace(found.diagnosis, other_failures=others),
        tests=FailedTests(names, errors, len(examined)),
    )


def _operators_message(lead: _Examined, tests: Sequence[FailedTest]) -> Lead | None:
    """An operator's name may come anywhere in a long message, such as a command's whole output."""
    naming = [line for line in lead.leads[:2] if operators_named(line.text)]
    texts = [(test.text, test.source) for test in reversed(tests)] if naming else []
    return operators_own_message(naming, texts, with_dependencies=False) or _buried_operator(naming)


def _buried_operator(naming: Sequence[Lead]) -> Lead | None:
    """A message that dumps a command's output ends in whatever came last, and not in its cause."""
    found = ((lead, _OPERATOR_DOWN.search(lead.text)) for lead in naming if not is_telling(lead.text))
    return next((lead._replace(text=down[0]) for lead, down in found if down and len(lead.text) > DUMP), None)


def _detail(lead: _Examined) -> Lead | None:
    """What a timeout was waiting for, or the first of the things that a heading counts."""
    if not lead.leads or _has_known_cause(lead):
        return None
    message = lead.leads[0].text
    if KINDS.has("other-runs", message) or not (is_symptom(message) or _HEADING.fullmatch(without_label(message))):
        return None
    if detail := more_specific(lead.leads):
        return detail
    # What the test logged while it waited is all that says what it waited for.
    log = lead.test.text.rpartition("\nfail [")[0] or lead.test.case.output
    logged = [Lead(line.text, lead.test.source, line.kind) for line in explain_output(log[-LOGGED_TAIL:]).best]
    if _is_bare_timeout(message) and (detail := more_specific([lead.leads[0], *logged])):
        return detail
    return next((line._replace(kind="error") for line in logged[:3] if is_telling(line.text)), None)


def _from_other_tests(lead: _Examined, others: Sequence[_Examined]) -> Lead | None:
    """One fault fails a few tests, and the one that leads may see only its effect."""
    is_effect = not _has_known_cause(lead) and bool(lead.match or is_symptom(lead.failure.error))
    if not is_effect or len(others) > MOST_UNRELATED or any(KINDS.has("other-runs", one.text) for one in lead.leads):
        return None
    return next((line for one in others for line in one.leads[:2] if is_telling(line.text)), None)


def _has_known_cause(one: _Examined) -> bool:
    """A signature that matches a test's name says only what the test noticed."""
    return one.match is not None and not one.match.signature.symptom and one.match.line != one.test.name


def _is_bare_timeout(message: str) -> bool:
    cause = innermost(message)
    return not cause.is_specific and bool(cause.kind and cause.kind.name == "timeout")


def _rank(test: FailedTest) -> int:
    if _NEVER_FAILED.search(test.case.failure[:300]):
        return _TOO_FEW_RUNS
    term = TESTS.first(test.name)
    return term.rank if term else _MONITOR if "monitor" in test.source else _ORDINARY


def _sample(ordered: Sequence[FailedTest]) -> list[FailedTest]:
    """From all over a long list, since neighbours tend to fail alike, and with the monitors, which may say why."""
    monitors = [test for test in ordered if _rank(test) == _MONITOR][:10]
    spread = [*ordered[:20], *ordered[20 :: len(ordered) // MOST_EXAMINED + 1], *monitors]
    return list({test.name: test for test in spread}.values())


def _examine(test: FailedTest, place: Place, catalog: Catalog) -> _Examined:
    explanation = explain_test_failure(test.case.failure, test.case.output)
    leads = [Lead(line.text, test.source, line.kind) for line in explanation.best]
    # A test's last words are its message, whatever they are.
    leads[:1] = [lead._replace(kind="assertion") if not explanation.is_convincing else lead for lead in leads[:1]]
    match = catalog.find("failure", [lead.text for lead in leads[:1]], explanation.others, test.text)
    if match and not match.signature.symptom and all(lead.text != match.line for lead in leads[:1]):
        leads.insert(0, Lead(match.line, test.source, "error"))
    failure = failure_from_line(leads[0].text if leads else "", [test.name], place)
    return _Examined(test, leads, failure, match or catalog.find("test", [test.name]))


def _grouped(examined: Sequence[_Examined]) -> list[_Group]:
    groups: list[_Group] = [g.members for g in group_by_cause(examined, lambda one: one.failure, _ties(examined))]
    crowded = len(groups) >= CROWD

    def order(group: _Group) -> tuple[object, ...]:
        rank, match = _rank(group[0].test), group[0].match
        shared = len(group) if len(group) >= SHARED and rank < _CONSEQUENCE else 0
        # Among many unrelated errors, a monitor that saw a node, an operator or a backend go down is the best lead.
        is_event = crowded and rank == _MONITOR and bool(match)
        says_little = is_symptom if rank == _UPGRADE else _is_bare_timeout
        is_vague = not group[0].leads or says_little(group[0].failure.error)
        silence = 2 if not group[0].test.text else int(rank == _TOO_FEW_RUNS)
        return (
            not (match and match.is_teams),
            silence,
            min(rank, _ORDINARY),
            -shared,
            not is_event,
            (rank == _CONSEQUENCE, is_vague, rank),
        )

    return sorted(groups, key=order)


def _ties(examined: Sequence[_Examined]) -> Iterator[Tie]:
    """Within one run, even a vague error is shared if its words are the same. So is an outage, wherever it shows."""
    first_with: dict[tuple[str, bool], int] = {}
    for index, one in enumerate(examined):
        is_outside = bool(one.match and one.match.signature.category == "infrastructure")
        words = one.match.signature.name if one.match and is_outside else fingerprint(without_label(one.failure.error))
        if (cause := innermost(one.failure.error)).kind and cause.kind.by_host and not is_outside:
            words = cause.phrase.lower()
        if words:
            yield Tie(first_with.setdefault((words, _rank(one.test) == _TOO_FEW_RUNS), index), index, "same-run")
