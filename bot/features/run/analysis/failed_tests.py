"""Blocking test failures to one cause: parents collapsed, shared errors grouped, the most telling test first."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.failures.fingerprint import fingerprint, says_the_same
from bot.failures.names import short_test_name
from bot.failures.quotes import Line, distinct_quotes, worth_quoting
from bot.failures.ranking import Clues, clues_in_failure, clues_in_test_log
from bot.failures.strength import FAILURE_WORDS, STATED_ERROR
from bot.features.run.analysis.cause import Cause, Mark
from bot.features.run.analysis.signatures import Catalog, Known
from bot.formats.junit import Case
from bot.model.evidence import MOST_QUOTES
from bot.model.report import SUMMARY_LIMIT, Finding
from bot.text.wording import clip, counted

MOST_EXAMINED = 60
MOST_NAMED = 3
MOST_OTHER_ERRORS = 6
# From this many tests on, one error among them is a shared cause and no coincidence.
SHARED = 3
CROWD = 8

INSTALL_TEST = "install should succeed: "

_UPGRADE = re.compile(
    r"Cluster completes upgrade|acknowledges upgrade|pools complete upgrade|should remain functional during upgrade"
)
# They fail because something else did.
_CONSEQUENCE = re.compile(
    r"monitor test \S+ (?:collection|cleanup|writing to storage)$|be upgradeable after finishing"
    r"|(?i:mass (?:test )?failure)|^\[(?:Report|Synchronized)?AfterSuite"
)
_TEARDOWN = "/Teardown"
_MONITOR = re.compile(r"^\[Monitor:|^\[Jira:|^\[bz-")
_OPERATOR = re.compile(r"(?i:operators?)[ /]([a-z][a-z-]+)")
_SOURCE_POSITION = re.compile(r"^(?:fail \[[^\]]*\]: |\w+\.go:\d+: |\[FAILED\] )")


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
    lines: list[Line]
    error: str
    known: Known | None


def without_parents(tests: Sequence[FailedTest]) -> list[FailedTest]:
    """A Go test fails whenever one of its subtests does. Each name is kept once.

    A parent with an error of its own stays if only its teardown failed below it, since that came afterwards.
    """
    children = [(test.name, test.name[: slash.start()]) for test in tests for slash in re.finditer("/", test.name)]
    parents = {parent for name, parent in children if not name.endswith(_TEARDOWN)}
    cleaned_up = {parent for _, parent in children} - parents
    parents |= {test.name for test in tests if test.name in cleaned_up and not _has_error(test.case)}
    first = {test.name: test for test in reversed(tests)}
    return [test for test in tests if test.name not in parents and first[test.name] is test]


def _has_error(case: Case) -> bool:
    return any(clue.strength > FAILURE_WORDS for clue in clues_in_test_log(case.failure).ranked)


def error_of(text: str) -> str:
    """The fingerprint of the line that explains a failure text."""
    return _error(worth_quoting(clues_in_failure(text)))


def cause_in_tests(tests: Sequence[FailedTest], place: str, catalog: Catalog) -> Cause:
    """`place` ends the phrase "2 tests failed"."""
    ordered = sorted(tests, key=_precedence)
    examined = [_examine(test, catalog) for test in _sample(ordered)]
    groups = _grouped(examined, catalog)
    lead = groups[0][0]
    # The names follow the words "with the same error", so then they are of the tests that share it.
    firsts = groups[0] if len(groups[0]) >= SHARED else [group[0] for group in groups]
    ranked = [one.test for group in (firsts, *groups) for one in group]
    names = list(dict.fromkeys(test.name for test in (*ranked, *ordered)))
    lines = [line for group in groups for line in group[0].lines[:1]]
    if len(groups[0]) >= SHARED:
        lines[1:1] = lead.lines[1:2]
    lines += [line for group in groups[:2] for line in group[0].lines[1:]]
    upgrade = bool(_UPGRADE.search(lead.test.name))
    # A signature advises on the run only if it explains most of it.
    speaks = upgrade or 2 * len(groups[0]) >= len(examined) or len(groups) <= MOST_NAMED or catalog.is_own(lead.known)
    known = lead.known if speaks or (lead.known and not lead.known.signature.advice) else None
    known = next((one.known for one in _witnesses(groups) if one.known and one.known.signature.category), known)
    explanation = known.explanation if known else "The upgrade failed." if upgrade else ""
    opening = _opening(len(tests), len(groups[0]), len(examined), place)
    evidence = distinct_quotes(lines)
    return Cause(
        "upgrade" if upgrade else "test",
        with_names(f"{explanation} {opening}".strip(), names),
        evidence,
        "likely" if evidence else "unknown",
        "retest",
        marks=tuple(Mark(one.test.name, one.error) for group in groups for one in group),
        failed_tests=tuple(names),
        findings=_other_errors(groups),
    ).explained_by(known)


def _precedence(test: FailedTest) -> int:
    if test.name.startswith(INSTALL_TEST):
        return -1
    if _UPGRADE.search(test.name):
        return 0
    if _CONSEQUENCE.search(test.name) or test.name.endswith(_TEARDOWN):
        return 3
    return 2 if _MONITOR.match(test.name) or "monitor" in test.source else 1


def _sample(ordered: Sequence[FailedTest]) -> list[FailedTest]:
    """From all over a long list, since neighbours tend to fail alike, and with the monitors, which may say why."""
    monitors = [test for test in ordered if _precedence(test) == 2][:10]
    spread = [*ordered[:20], *ordered[20 :: len(ordered) // MOST_EXAMINED + 1], *monitors]
    return list({test.name: test for test in spread}.values())


def _examine(test: FailedTest, catalog: Catalog) -> _Examined:
    clues = _clues(test.case)
    best = worth_quoting(clues)
    others = [clue.text for clue in clues.ranked]
    known = catalog.find("failure", best[:1], others, test.text)
    lines = [Line(text, test.source) for text in best]
    if known:
        lines.insert(0, Line(known.match.string, test.source, known.match[0]))
    return _Examined(test, lines, _error(best), known or catalog.find("test", [test.name]))


def _clues(case: Case) -> Clues:
    """The failure text says why, unless it is only a word or two and the output has an error."""
    clues = clues_in_failure(case.failure)
    if len(case.failure) < 40 and case.output:
        fuller = clues_in_test_log(case.output)
        if not clues.ranked or (fuller.ranked and fuller.ranked[0].score >= STATED_ERROR - 1):
            return fuller
    return clues


def _error(best: Sequence[str]) -> str:
    return fingerprint(_SOURCE_POSITION.sub("", best[0])) if best else ""


def _grouped(examined: Sequence[_Examined], catalog: Catalog) -> list[list[_Examined]]:
    groups: list[list[_Examined]] = []
    for one in examined:
        same = (group for group in groups if one.error and _same_cause(group[0], one))
        if group := next(same, None):
            group.append(one)
        else:
            groups.append([one])
    crowded = len(groups) >= CROWD

    def order(group: list[_Examined]) -> tuple[bool, int, int, bool, int]:
        precedence = _precedence(group[0].test)
        shared = len(group) if len(group) >= SHARED and precedence < 3 else 0
        # Among many unrelated errors, a monitor that saw a node, an operator or a backend go down is the best lead.
        event = crowded and precedence == 2 and bool(group[0].known)
        return not catalog.is_own(group[0].known), min(precedence, 1), -shared, not event, precedence

    groups.sort(key=order)
    witnesses = _witnesses(groups)
    return groups[:1] + sorted(groups[1:], key=lambda group: group[0] not in witnesses)


def _witnesses(groups: Sequence[Sequence[_Examined]]) -> list[_Examined]:
    """A test that watches the operator which the first error names usually says what was wrong with it."""
    named = {f"clusteroperator/{name} " for line in groups[0][0].lines[:1] for name in _OPERATOR.findall(line.text)}
    return [group[0] for group in groups[1:] if any(name in group[0].test.name for name in named)]


def _same_cause(first: _Examined, second: _Examined) -> bool:
    both = first.known and second.known and first.known.signature is second.known.signature
    outside = both and first.known and first.known.signature.category == "infrastructure"
    return bool(outside) or says_the_same(first.error, second.error)


def _opening(
    total: int,
    sharing: int,
    examined: int,
    place: str,
) -> str:
    opening = f"{counted(total, 'test')} failed{place}"
    if sharing == total > 1:
        return f"{opening}, {'both' if total == 2 else 'all'} with the same error"
    if sharing >= SHARED:
        sample = f"the {examined} examined" if examined < total else "them"
        return f"{opening}, {sharing} of {sample} with the same error"
    return opening


def with_names(opening: str, names: Sequence[str]) -> str:
    """As many names as fit whole, and always the first."""
    room = SUMMARY_LIMIT - len(opening) - len(": ; and 1,000 more.")
    shown = [short_test_name(names[0], max(room, 60))]
    for name in names[1:MOST_NAMED]:
        if len("; ".join([*shown, short_test_name(name, room)])) <= room:
            shown.append(short_test_name(name, room))
    more = f"; and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return f"{opening}: {'; '.join(shown)}{more}."


def _other_errors(groups: Sequence[Sequence[_Examined]]) -> tuple[Finding, ...]:
    """For when there are more errors than the headline has quotes."""
    told = [group for group in groups if group[0].lines]
    if len(told) <= MOST_QUOTES:
        return ()
    details = tuple(
        f"{short_test_name(group[0].test.name, 110)}{f' and {len(group) - 1} more' if len(group) > 1 else ''}: "
        + clip(_SOURCE_POSITION.sub("", distinct_quotes(group[0].lines, 1)[0].text), 200)
        for group in told[:MOST_OTHER_ERRORS]
    )
    first = f" The first {MOST_OTHER_ERRORS}:" if len(told) > MOST_OTHER_ERRORS else ""
    summary = f"The tests failed with {len(told)} different errors.{first}"
    return (Finding("test-errors", summary, data={"errors": len(told)}, details=details),)
