"""Turns Sippy's report, or some jobs' histories, into one list of today's regressions."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal
from urllib.parse import urlencode, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from bot.config.digests import Scope
from bot.config.prow import Prows
from bot.failures.build import failure_in
from bot.failures.grouping import group_by_cause
from bot.failures.key import failure_key
from bot.formats.readiness import FailedRun, Regression, Summary, View, ViewReport
from bot.formats.sippy_links import variant_names
from bot.index.known.matching import recalled
from bot.index.known.records import KnownIssue
from bot.model.failure import Failure, Place
from bot.statistics.decision import SippyStatus, p_value, strength, tally
from bot.statistics.exact import Tally
from bot.statistics.job_history import JobHistory
from bot.statistics.job_ties import is_wrapper

TREND_DAYS = 14


class LinkedBug(Struct, frozen=True):
    key: str
    status: str = ""
    url: str = ""


class ListedRegression(Struct, frozen=True):
    """One test regressed in one set of variants, or in one job.

    `target` is what `/triage` should be given for it, and `probe` the Sippy query or the job that shows whether it
    is still being run. `failure` is the one that most of its runs share, once that has been looked up.
    `similar_bug` quotes that failure, but nobody has tied the two.
    """

    key: str
    test: str
    where: str
    sample: Tally
    base: Tally
    p_value: float
    url: str
    target: str
    probe: dict[str, str]
    component: str = ""
    status: int = SippyStatus.SIGNIFICANT
    opened: float | None = None
    runs: tuple[FailedRun, ...] = ()
    bugs: tuple[LinkedBug, ...] = ()
    failure: Failure | None = None
    similar_bug: LinkedBug | None = None

    @property
    def failed_fix(self) -> bool:
        return self.status == SippyStatus.FAILED_FIX

    @property
    def last_failure(self) -> float:
        return max((run.started for run in self.runs), default=0)

    @property
    def weak(self) -> bool:
        """Whether its evidence is thin, and it has neither a bug nor a failed fix."""
        return strength(self.p_value) in ("thin", "none") and not self.bugs and not self.failed_fix


class Caveat(Struct, frozen=True):
    """Something that is wrong with a digest's data. `detail` is quoted from Sippy or an error, about `source`."""

    kind: Literal[
        "sippy-warning",
        "errors-unread",
        "known-unread",
        "suspects-unread",
        "job-unreadable",
        "runs-unread",
        "too-few-runs",
    ]
    job: str = ""
    detail: str = ""
    source: str = ""


class RegressionSpan(Struct, frozen=True):
    """The time for which Sippy listed a regression."""

    key: str
    test: str
    where: str
    opened: float
    closed: float | None


class Snapshot(Struct, frozen=True):
    """The regressions that a view or some jobs had at the time `as_of`."""

    regressions: tuple[ListedRegression, ...]
    as_of: float
    url: str | None = None
    release: str = ""
    history: tuple[RegressionSpan, ...] = ()
    caveats: tuple[Caveat, ...] = ()

    def trend(self, today: datetime) -> dict[str, int]:
        days = [today - timedelta(days=back) for back in range(1, TREND_DAYS)] if self.history else []
        return {
            f"{day:%F}": sum(span.opened <= day.timestamp() < (span.closed or float("inf")) for span in self.history)
            for day in days
        }

    def left_at(self, key: str) -> float:
        """When a regression that is no longer listed left the list, or now if Sippy does not say."""
        return max((span.closed or self.as_of for span in self.history if span.key == key), default=self.as_of)


def view_snapshot(view: View, scope: Scope, report: ViewReport, records: Sequence[Regression], site: str) -> Snapshot:
    in_view = [r for r in records if not r.raw_views or any(seen.view_name == view.name for seen in r.raw_views)]
    still_open = {_key(record.test_id, record.variants): record for record in records if not record.closed}
    tests = (test for test in report.regressed if scope.covers(test.component))
    return Snapshot(
        tuple(_listed(test, still_open.get(_key(test.test_id, test.variants)), view, site) for test in tests),
        report.generated or 0,
        f"{site}/sippy-ng/component_readiness/main?{urlencode({'view': view.name})}",
        view.sample.release,
        tuple(
            RegressionSpan(_key(r.test_id, r.variants), r.test_name, variant_names(r.variants), r.opened, r.closed)
            for r in in_view
            if r.opened and scope.covers(r.component)
        ),
        tuple(Caveat("sippy-warning", detail=warning) for warning in (report.warnings or ())[:1]),
    )


def jobs_snapshot(histories: Sequence[JobHistory], prows: Prows, now: float, caveats: Sequence[Caveat]) -> Snapshot:
    regressions = tuple(
        ListedRegression(
            key=f"{history.job} {found.test}",
            test=found.test,
            where=history.job,
            sample=found.since,
            base=found.before,
            p_value=found.p_value,
            url=prows.of_run(found.failed_runs[-1].path).run_url(found.failed_runs[-1].path),
            target=f"history {history.job}",
            probe={"job": history.job},
            opened=found.first_bad.started,
            runs=tuple(FailedRun(run.id, run.started, history.job) for run in found.failed_runs),
        )
        for history in histories
        for group in history.groups
        for found in group
        if found is group[0] or not is_wrapper(found.test)
    )
    return Snapshot(regressions, now, caveats=tuple(caveats))


def with_failure(regression: ListedRegression, outputs: Mapping[str, str]) -> ListedRegression:
    """`outputs` are the test's newest in any variant, by the run's link. Only this regression's own runs count."""
    ours = {run.id for run in regression.runs}
    texts = [text for url, text in outputs.items() if url.rstrip("/").rpartition("/")[2] in ours]
    place = Place(regression.runs[-1].job if regression.runs else "")
    failures = [failure for text in texts if (failure := failure_in(text, [regression.test], place)).error]
    commonest = max((group.members for group in group_by_cause(failures, lambda f: f)), key=len, default=())
    shared = 2 * len(commonest) > len(failures) and failure_key(commonest[0])
    return replace(regression, failure=commonest[0]) if shared else regression


def with_known_issue(regression: ListedRegression, issue: KnownIssue, release: str) -> ListedRegression:
    """The team's known issue stands in for a triage in Sippy, whose own comes first."""
    bug = LinkedBug(issue.bug.key, issue.bug.status, issue.bug.url)
    standing = recalled(issue, regression.last_failure or None, release).standing
    if regression.bugs:
        return regression
    if issue.is_guess or standing == "other-release":
        return replace(regression, similar_bug=bug)
    status = {"after-fix": SippyStatus.FAILED_FIX, "before-fix": SippyStatus.FIXED}.get(standing)
    return replace(regression, bugs=(bug,), status=status or regression.status)


def _listed(test: Summary, record: Regression | None, view: View, site: str) -> ListedRegression:
    record = record or test.regression
    probe = {"view": view.name, "testId": test.test_id, "component": test.component, **test.variants}
    query = urlsplit((test.links or {}).get("test_details", "")).query or urlencode(probe)
    pages = f"{site}/sippy-ng/component_readiness"
    url = f"{pages}/regressions/{record.id}" if record else f"{pages}/test_details?{query}"
    triages = record.triages if record else ()
    p = p_value(test.sample, test.base, view.rules)
    return ListedRegression(
        key=_key(test.test_id, test.variants),
        test=test.test_name,
        where=variant_names(test.variants),
        sample=tally(test.sample, view.rules),
        base=tally(test.base, view.rules),
        p_value=1 if p is None else p,
        url=url,
        target=url,
        probe=probe,
        component=test.component,
        status=test.status,
        opened=record.opened if record else None,
        runs=record.failed_runs if record else (),
        bugs=tuple(
            LinkedBug(triage.key, triage.bug.status if triage.bug else "", triage.url)
            for triage in triages
            if triage.key
        ),
    )


def _key(test_id: str, variants: dict[str, str]) -> str:
    return " ".join([test_id, *(f"{name}:{value}" for name, value in sorted(variants.items()))])
