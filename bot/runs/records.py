"""What the analysis of one run arrives at."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.records import RunEnding
from bot.config.signatures import Signature
from bot.failures.key import failure_identity
from bot.formats.links import RunLink
from bot.model.diagnosis import Advice, Diagnosis
from bot.model.errors import Unread
from bot.model.explanation import Explanation
from bot.model.failure import Failure, Place
from bot.model.run import Run
from bot.runs.advice import Workload


class RunCause(StrEnum):
    """The values of `Cause.kind`."""

    PASSED = "passed"
    RUNNING = "running"
    ABORTED = "aborted"
    TIME_LIMIT = "time-limit"
    POD_LOST = "pod-lost"
    SIGNATURE = "signature"
    ERROR = "error"
    FAILED_IN_CHILDREN = "failed-in-children"
    TOO_FEW_CHILDREN = "too-few-children"
    UNEXPLAINED = "unexplained"
    NO_OUTPUT = "no-output"
    LOG_CUT = "log-cut"
    NO_LOG = "no-log"
    NOT_A_RUN = "not-a-run"
    NO_TESTS = "no-tests"


class SignatureMatch(Struct, frozen=True):
    """A known failure that a line matched.

    `groups` are what the pattern's named groups matched in `line`. `focus` is the part that a quote must keep.
    """

    signature: Signature
    line: str
    focus: str
    groups: dict[str, str]
    is_teams: bool = False


class SharedError(Struct, frozen=True):
    """One error among a run's failed tests: the first test with it, and how many have it."""

    test: str
    count: int
    error: str


class FailedTests(Struct, frozen=True):
    """A run's failed tests. `errors` are the different errors among the `examined` tests, the leading one first.

    An aggregated job counts the child runs in which its leading test passed and failed.
    """

    names: tuple[str, ...] = ()
    errors: tuple[SharedError, ...] = ()
    examined: int = 0
    of_child_runs: bool = False
    child_passes: int = 0
    child_failures: int = 0
    flaky: int = 0
    informing: int = 0
    # Of an aggregated job's failed tests, those that failed only because too few child runs reported them.
    unjudged: int = 0

    @property
    def names_say_something(self) -> bool:
        """Whether the tests' names point at the failure.

        When too few child runs report, hundreds of tests fail without having run, and their names say nothing.
        """
        return not self.of_child_runs or self.child_failures > 0


class ChildRun(Struct, frozen=True):
    id: str
    url: str | None
    found: "RunDiagnosis"


class ChildRuns(Struct, frozen=True):
    """An aggregated job's child runs.

    `failed` are those of the `read` ones that failed. The first `alike` of them have the leading cause.
    """

    total: int
    read: int
    alike: int
    failed: tuple[ChildRun, ...]


class RunDiagnosis(Struct, frozen=True):
    """The diagnosis, and the facts that its wording needs. The advice assumes a presubmit.

    `symptom` is a line that said what was stuck and gave way to the cause, or a timeout's last words. `error_kind`
    names an entry of the table of kinds. `limit` is the time limit that was reached, as Go prints it.
    `signal` is the one that killed the step's command. `picked` is a line that the second reader put in the lead.
    """

    diagnosis: Diagnosis
    match: SignatureMatch | None = None
    error_kind: str = ""
    operator: str = ""
    pod: str = ""
    owner_name: str = ""
    owner_source: str = ""
    symptom: str = ""
    running_test: str = ""
    limit: str = ""
    install_stage: str = ""
    tests: FailedTests = FailedTests()
    later_steps: tuple[str, ...] = ()
    later_are_teardown: bool = False
    children: ChildRuns | None = None
    signal: int = 0
    workload: Workload = "unknown"
    picked: str = ""
    explanation: Explanation = Explanation()

    @property
    def failure(self) -> Failure:
        return self.diagnosis.cause.failure

    @property
    def identity(self) -> str:
        return failure_identity(self.failure, self.diagnosis.cause.kind)

    @property
    def place(self) -> Place:
        return self.failure.place

    @property
    def has_failed(self) -> bool:
        """Whether the run shows a failure of its own, which can be compared with other runs'."""
        return self.diagnosis.cause.kind not in _NO_FAILURE

    def advised(self, advice: Advice) -> "RunDiagnosis":
        return replace(self, diagnosis=replace(self.diagnosis, advice=advice))


class DiagnosedRun(Struct, frozen=True):
    """A run with its diagnosis, and the text that later questions about it need.

    `failure_texts` are by test name. `children` are the runs that an aggregated job judged and found wanting.
    `excerpt` is the text around the cause: the leading test's failure text, or else the end of the step's output.
    `before_trail` are the failures in the run's own files, where a passing run's log was read to find them.
    """

    found: RunDiagnosis
    run: Run
    path: str
    url: str | None
    unread: tuple[Unread, ...] = ()
    failure_texts: Mapping[str, str] = {}
    children: tuple[RunLink, ...] = ()
    excerpt: str = ""
    before_trail: tuple[Failure, ...] = ()

    @property
    def outcome(self) -> RunEnding:
        own = self.found.diagnosis
        return RunEnding(self.run, own.category, self.found.tests.names, self.failure_texts, bool(own.evidence))


class DiagnosedText(Struct, frozen=True):
    """A pasted log or a JUnit document, which names no run, with its diagnosis."""

    found: RunDiagnosis
    is_junit: bool = False
    unread: tuple[Unread, ...] = ()


_NO_FAILURE = frozenset(
    {
        RunCause.PASSED,
        RunCause.RUNNING,
        RunCause.ABORTED,
        RunCause.LOG_CUT,
        RunCause.NO_LOG,
        RunCause.NOT_A_RUN,
        RunCause.NO_TESTS,
    }
)
