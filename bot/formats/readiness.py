"""Sippy's Component Readiness answers as typed records.

Go sends an empty list as null and a missing time as year 1. Fields named `raw_*` hold such values as sent; read the
property of the same name instead. Properties give times as Unix seconds.
"""

from datetime import UTC, datetime

from msgspec import Struct, field

from bot.formats.links import BugLink, parse_link


def unix(moment: datetime | None) -> float | None:
    if moment is None or moment.year < 1970:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class Counts(Struct, frozen=True):
    """A test's results. A flake failed and then passed within one run."""

    successes: int = field(name="success_count", default=0)
    failures: int = field(name="failure_count", default=0)
    flakes: int = field(name="flake_count", default=0)

    @property
    def total(self) -> int:
        return self.successes + self.failures + self.flakes

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.successes + other.successes, self.failures + other.failures, self.flakes + other.flakes)


class Period(Counts, frozen=True):
    """One side of a comparison: the sample (recent) or the base (historical)."""

    release: str = ""
    raw_start: datetime | None = field(name="Start", default=None)
    raw_end: datetime | None = field(name="End", default=None)

    @property
    def start(self) -> float | None:
        return unix(self.raw_start)

    @property
    def end(self) -> float | None:
        return unix(self.raw_end)


class Rules(Struct, frozen=True):
    """The settings of Sippy's decision, with its API's defaults. All but `min_failures` are percentages."""

    confidence: int = 95
    pity: int = field(name="pity_factor", default=5)
    min_failures: int = field(name="minimum_failure", default=3)
    pass_rate_new_tests: int = field(name="pass_rate_required_new_tests", default=0)
    pass_rate_all_tests: int = field(name="pass_rate_required_all_tests", default=0)
    ignore_missing: bool = False
    flake_as_failure: bool = False


class FailedRun(Struct, frozen=True):
    """A run in which a test failed. `failed_tests` counts all its failures, and `labels` are Sippy's symptoms."""

    id: str
    started: float
    job: str = ""
    url: str = ""
    failed_tests: int = 0
    labels: tuple[str, ...] = ()


class NullTime(Struct, frozen=True, rename="pascal"):
    time: datetime | None = None
    valid: bool = False

    @property
    def seconds(self) -> float | None:
        return unix(self.time) if self.valid else None


class TriageBug(Struct, frozen=True):
    key: str = ""
    status: str = ""
    url: str = ""


class Triage(Struct, frozen=True):
    """Ties regressions to a bug."""

    id: int
    url: str = ""
    bug: TriageBug | None = None
    raw_resolved: NullTime = field(name="resolved", default=NullTime())
    raw_regressions: "tuple[Regression, ...] | None" = field(name="regressions", default=None)

    @property
    def key(self) -> str:
        """The bug's key, or empty if the triage points elsewhere."""
        link = parse_link(self.url)
        return link.key if isinstance(link, BugLink) else self.bug.key if self.bug else ""

    @property
    def resolved(self) -> float | None:
        return self.raw_resolved.seconds

    @property
    def regressions(self) -> "tuple[Regression, ...]":
        return self.raw_regressions or ()


class _RegressionRun(Struct, frozen=True):
    prowjob_run_id: str
    prowjob_name: str = ""
    prowjob_url: str = ""
    start_time: datetime | None = None
    test_failures: int = 0
    job_labels: tuple[str, ...] | None = None


class _ViewEntry(Struct, frozen=True):
    view_name: str


class Regression(Struct, frozen=True):
    """Sippy's record of one test regressed in one set of variants. It holds no counts: those are in Details."""

    id: int
    test_name: str = ""
    test_id: str = ""
    release: str = ""
    component: str = ""
    links: dict[str, str] | None = None
    raw_variants: tuple[str, ...] | None = field(name="variants", default=None)
    raw_opened: datetime | None = field(name="opened", default=None)
    raw_closed: NullTime = field(name="closed", default=NullTime())
    raw_last_failure: NullTime = field(name="last_failure", default=NullTime())
    raw_triages: tuple[Triage, ...] | None = field(name="triages", default=None)
    raw_runs: tuple[_RegressionRun, ...] | None = field(name="job_runs", default=None)
    raw_views: tuple[_ViewEntry, ...] | None = field(name="views", default=None)

    @property
    def variants(self) -> dict[str, str]:
        return {key: value for key, _, value in sorted(pair.partition(":") for pair in self.raw_variants or ())}

    @property
    def opened(self) -> float | None:
        return unix(self.raw_opened)

    @property
    def closed(self) -> float | None:
        return self.raw_closed.seconds

    @property
    def last_failure(self) -> float | None:
        return self.raw_last_failure.seconds

    @property
    def triages(self) -> tuple[Triage, ...]:
        return self.raw_triages or ()

    @property
    def failed_runs(self) -> tuple[FailedRun, ...]:
        """Every run in which the test failed while the regression was open, oldest first."""
        runs = (
            FailedRun(r.prowjob_run_id, started, r.prowjob_name, r.prowjob_url, r.test_failures, r.job_labels or ())
            for r in self.raw_runs or ()
            if (started := unix(r.start_time))
        )
        return tuple(sorted(runs, key=lambda run: run.started))


class RunResult(Struct, frozen=True):
    """One test's results in one run. `failed_tests` counts the failures of all tests in it."""

    id: str = field(name="job_run_id", default="")
    url: str = field(name="job_url", default="")
    counts: Counts = field(name="test_stats", default=Counts())
    failed_tests: int = field(name="test_failures", default=0)
    raw_started: datetime | None = field(name="start_time", default=None)

    @property
    def started(self) -> float:
        return unix(self.raw_started) or 0


class JobStats(Struct, frozen=True):
    """One job on both sides. `base_runs` may be missing even where `base` has counts."""

    job: str = field(name="sample_job_name", default="")
    sample: Counts = field(name="sample_stats", default=Counts())
    base: Counts = field(name="base_stats", default=Counts())
    sample_runs: tuple[RunResult, ...] | None = field(name="sample_job_run_stats", default=None)
    base_runs: tuple[RunResult, ...] | None = field(name="base_job_run_stats", default=None)


class Comparison(Struct, frozen=True):
    """Sippy's verdict on one test. Its `fisher_exact` is left out, as it is often 0 for "not computed"."""

    status: int = 0
    sample: Period = field(name="sample_stats", default=Period())
    base: Period | None = field(name="base_stats", default=None)
    regression: Regression | None = None
    links: dict[str, str] | None = None


class Summary(Comparison, frozen=True):
    """A regressed test in a view's report. `links["test_details"]` leads to its Details."""

    test_name: str = ""
    test_id: str = ""
    component: str = ""
    variants: dict[str, str] = {}


class _Cell(Struct, frozen=True):
    status: int = 0
    regressed_tests: tuple[Summary, ...] | None = None


class _ComponentRow(Struct, frozen=True):
    component: str = ""
    columns: tuple[_Cell, ...] | None = None


class ViewReport(Struct, frozen=True):
    """The answer of `/component_readiness`. One with no `components` holds no data, and is not an all-clear."""

    rows: tuple[_ComponentRow, ...] | None = None
    warnings: tuple[str, ...] | None = None
    raw_generated: datetime | None = field(name="generated_at", default=None)

    @property
    def generated(self) -> float | None:
        return unix(self.raw_generated)

    @property
    def components(self) -> list[str]:
        return list(dict.fromkeys(row.component for row in self.rows or ()))

    @property
    def has_samples(self) -> bool:
        """False if every cell is "missing sample" or "missing both"."""
        return any(cell.status not in (-100, 200) for row in self.rows or () for cell in row.columns or ())

    @property
    def regressed(self) -> list[Summary]:
        """Each test and set of variants once, though a test may be listed under several capabilities."""
        tests = (test for row in self.rows or () for cell in row.columns or () for test in cell.regressed_tests or ())
        return list({(test.test_id, *sorted(test.variants.items())): test for test in tests}.values())


class Analysis(Comparison, frozen=True):
    jobs: tuple[JobStats, ...] | None = field(name="job_stats", default=None)

    @property
    def runs(self) -> list[RunResult]:
        """The sample's runs of all jobs, oldest first."""
        return sorted((run for job in self.jobs or () for run in job.sample_runs or ()), key=lambda run: run.started)


class Details(Struct, frozen=True):
    """`analyses[0]` is the verdict. A second one means that the first uses an earlier, better base than was asked."""

    analyses: tuple[Analysis, ...]
    test_name: str = ""
    test_id: str = ""
    component: str = ""
    jira_component: str = ""
    variants: dict[str, str] = {}


class Window(Struct, frozen=True):
    release: str = ""
    raw_end: datetime | None = field(name="end", default=None)

    @property
    def end(self) -> float | None:
        return unix(self.raw_end)


class View(Struct, frozen=True):
    """A named comparison, such as `5.0-main`."""

    name: str
    sample: Window = field(name="sample_release", default=Window())
    rules: Rules = field(name="advanced_options", default=Rules())


class PayloadPull(Struct, frozen=True):
    """A PR in a payload. `name` is the image that it changed, and `description` its title."""

    url: str
    name: str = ""
    description: str = ""


class DayResults(Struct, frozen=True):
    """A test's results on one day, in all variants."""

    date: str
    passes: int = 0
    failures: int = 0
    flakes: int = 0
