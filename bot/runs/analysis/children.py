"""An aggregated job runs no cluster. It judges other runs, and the real failure is in those."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.grouping import group_by_cause
from bot.failures.key import failure_key
from bot.formats.links import RunLink, find_links
from bot.model.diagnosis import Advice, Cause
from bot.model.evidence import MOST_QUOTES
from bot.runs.advice import RERUN_ONCE, RunReason
from bot.runs.analysis.failed_tests import FailedTest
from bot.runs.records import ChildRun, ChildRuns, RunCause, RunDiagnosis

MOST_TESTS_SEARCHED = 50

_COUNTS = re.compile(r"Passed (\d{1,4}) times, failed (\d{1,4}) times")
_FAILURES = re.compile(r"^failures:\n(.*?)(?:^skips:|^flakes:|\Z)", re.MULTILINE | re.DOTALL)
_PASSES = re.compile(r"^passes:\n(.*?)(?:^failures:|\Z)", re.MULTILINE | re.DOTALL)
_FETCHED = re.compile(r"from gcs: (logs/([\w.-]+)/([0-9]{1,20}))/")


def as_aggregate(found: RunDiagnosis) -> RunDiagnosis:
    """The diagnosis as an aggregated job's.

    An aggregator's message is a count, and the tests' names say what failed.
    """
    counts = _COUNTS.search(found.failure.error)
    passes, failures = map(int, counts.groups()) if counts else (0, 0)
    found = replace(found, tests=replace(found.tests, of_child_runs=True, child_passes=passes, child_failures=failures))
    if found.error_kind != "other-runs" or (found.match and (found.match.is_teams or not counts)):
        return found
    diagnosis = replace(
        found.diagnosis,
        category="test",
        cause=Cause(RunCause.FAILED_IN_CHILDREN if failures else RunCause.TOO_FEW_CHILDREN, found.failure),
        confidence="likely" if failures else "unknown",
        advice=Advice("none", RunReason.FAILS_IN_CHILDREN) if failures else RERUN_ONCE,
    )
    return replace(found, diagnosis=diagnosis, match=None)


def child_runs(tests: Sequence[FailedTest], leading: str, output: str) -> list[RunLink]:
    """The runs in which the tests failed, the `leading` test's first. If none did, those that reported no result."""
    tests = sorted(tests, key=lambda test: test.name != leading)[:MOST_TESTS_SEARCHED]
    if failed := _listed(_FAILURES, tests):
        return failed
    reported = {link.id for link in _listed(_PASSES, tests[:1])}
    fetched = [RunLink(run_id, job, path=path) for path, job, run_id in _FETCHED.findall(output)] if tests else []
    return sorted(dict.fromkeys(fetched), key=lambda link: link.id in reported)


def _listed(section: re.Pattern[str], tests: Sequence[FailedTest]) -> list[RunLink]:
    blocks = (match[1] for test in tests if (match := section.search(test.text)))
    urls = "\n".join(line for block in blocks for line in block.splitlines() if "humanurl:" in line)
    return list(dict.fromkeys(link for link in find_links(urls) if isinstance(link, RunLink) and link.path))


def with_children(found: RunDiagnosis, children: Sequence[ChildRun], total: int) -> RunDiagnosis:
    """The diagnosis with those of the child runs. The cause that most of the children share becomes the job's own."""
    failed = [child for child in children if child.found.has_failed]
    if not failed:
        return found
    groups = group_by_cause(failed, lambda child: child.found.failure)
    groups.sort(key=lambda group: (-len(group.members), not failure_key(group.members[0].found.failure)))
    typical, ordered = groups[0].members[0].found, tuple(child for group in groups for child in group.members)
    proof = typical.diagnosis.evidence[: MOST_QUOTES - 1]
    failure = replace(typical.failure, tests=typical.failure.tests or found.failure.tests, place=found.place)
    diagnosis = replace(
        typical.diagnosis,
        cause=replace(typical.diagnosis.cause, failure=failure),
        evidence=(*proof, *found.diagnosis.evidence[:1]),
        other_failures=tuple(group.members[0].found.failure for group in groups[1:]),
    )
    summary = ChildRuns(total, len(children), len(groups[0].members), ordered)
    return replace(typical, diagnosis=diagnosis, tests=found.tests, later_steps=found.later_steps, children=summary)
