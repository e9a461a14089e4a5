"""What is regressed today, in the same form whether Sippy or a job's own history says so."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from urllib.parse import urlencode, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from bot.features.history.analysis.detection import JobHistory
from bot.features.history.analysis.signals import is_wrapper
from bot.features.regression.analysis.decision import Status, p_value, strength, tally
from bot.features.regression.analysis.failed_runs import by_error, common_error, failure_in
from bot.features.regression.analysis.statistics import Tally
from bot.formats.readiness import FailedRun, Regression, RunResult, Summary, View, ViewReport
from bot.formats.sippy_links import variant_names

TREND_DAYS = 14


class Bug(Struct, frozen=True):
    key: str
    status: str = ""
    url: str = ""


class Tracked(Struct, frozen=True):
    """One test regressed in one set of variants, or in one job.

    `target` is what `/triage` should be given for it, and `probe` the Sippy query or the job that shows whether it
    is still being run. `error` is a line that its failures have in common, once that has been looked up.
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
    status: int = Status.SIGNIFICANT
    opened: float | None = None
    runs: tuple[FailedRun, ...] = ()
    bugs: tuple[Bug, ...] = ()
    error: str = ""
    fingerprint: str = ""

    @property
    def failed_fix(self) -> bool:
        return self.status == Status.FAILED_FIX

    @property
    def weak(self) -> bool:
        """Thin evidence, which a run or two could undo. A bug or a failed fix is reason enough to show it."""
        return strength(self.p_value) in ("thin", "none") and not self.bugs and not self.failed_fix


class Board(Struct, frozen=True):
    """`as_of` is when the data was made. `notes` say what is wrong with it."""

    regressions: tuple[Tracked, ...]
    as_of: float
    url: str | None = None
    release: str = ""
    components: tuple[str, ...] = ()
    history: tuple[tuple[str, float, float | None], ...] = ()
    notes: tuple[str, ...] = ()

    def trend(self, today: datetime, component: str) -> dict[str, int]:
        """From `history`, which holds each regression's component and its opening and closing times."""
        spans = [(opened, closed) for name, opened, closed in self.history if component in ("", name)]
        days = [today - timedelta(days=back) for back in range(1, TREND_DAYS)] if self.history else []
        return {
            f"{day:%F}": sum(opened <= day.timestamp() < (closed or float("inf")) for opened, closed in spans)
            for day in days
        }


def view_board(view: View, report: ViewReport, records: Sequence[Regression], site: str) -> Board:
    in_view = [r for r in records if not r.raw_views or any(seen.view_name == view.name for seen in r.raw_views)]
    still_open = {_key(record.test_id, record.variants): record for record in records if not record.closed}
    return Board(
        tuple(
            _listed(test, still_open.get(_key(test.test_id, test.variants)), view, site) for test in report.regressed
        ),
        report.generated or 0,
        f"{site}/sippy-ng/component_readiness/main?{urlencode({'view': view.name})}",
        view.sample.release,
        tuple(report.components),
        tuple((record.component, record.opened, record.closed) for record in in_view if record.opened),
        tuple(f"Sippy warns: {warning}" for warning in (report.warnings or ())[:1]),
    )


def jobs_board(histories: Sequence[JobHistory], deck: str, now: float, notes: Sequence[str]) -> Board:
    regressions = tuple(
        Tracked(
            key=f"{history.job} {found.test}",
            test=found.test,
            where=history.job,
            sample=found.since,
            base=found.before,
            p_value=found.p_value,
            url=f"{deck}/view/gs/{found.failed_runs[-1].path}",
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
    return Board(regressions, now, notes=tuple(notes))


def with_error(regression: Tracked, outputs: Mapping[str, str]) -> Tracked:
    """`outputs` are the test's newest in any variant, by the run's link. Only this regression's own runs count."""
    ours = {run.id for run in regression.runs}
    texts = [text for url, text in outputs.items() if url.rstrip("/").rpartition("/")[2] in ours]
    failures = [failure for text in texts if (failure := failure_in(text, RunResult()))]
    if not (shared := common_error(failures)):
        return regression
    return replace(regression, error=by_error(failures)[0][0].line.text, fingerprint=shared)


def _listed(test: Summary, record: Regression | None, view: View, site: str) -> Tracked:
    record = record or test.regression
    probe = {"view": view.name, "testId": test.test_id, "component": test.component, **test.variants}
    query = urlsplit((test.links or {}).get("test_details", "")).query or urlencode(probe)
    pages = f"{site}/sippy-ng/component_readiness"
    url = f"{pages}/regressions/{record.id}" if record else f"{pages}/test_details?{query}"
    triages = record.triages if record else ()
    p = p_value(test.sample, test.base, view.rules)
    return Tracked(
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
            Bug(triage.key, triage.bug.status if triage.bug else "", triage.url) for triage in triages if triage.key
        ),
    )


def _key(test_id: str, variants: dict[str, str]) -> str:
    return " ".join([test_id, *(f"{name}:{value}" for name, value in sorted(variants.items()))])
