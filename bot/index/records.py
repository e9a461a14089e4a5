"""What the index holds of a run, and what it covers."""

import hashlib
import time
import zlib
from fnmatch import fnmatchcase
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.failures.cues import NOISE
from bot.failures.innermost import innermost
from bot.failures.key import failure_identity, failure_key
from bot.formats.links import created_at
from bot.model.failure import Failure
from bot.model.run import Run
from bot.runs.records import RunDiagnosis

HOUR, DAY = 3600, 86_400
# Starts the keys of failures that are known only by their test.
BY_TEST = "test-"
# With fewer reruns than this, the error's words decide.
ENOUGH_RERUNS = 5

_HASH_BITS = 30

# A `void` run shows nothing: it was aborted.
RunState = Literal["passed", "failed", "void"]
# The cause in a run's own files, another error beside it, or the cause that lay further along the trail.
FailureRole = Literal["lead", "beside", "deeper"]


class IndexedRun(Struct, frozen=True):
    """A finished run. `pull` is `org/repo#number`, and `repo` is in lower case. Either may be empty.

    `required_as` is the GitHub context of a presubmit that blocks the merge. It is known once the run `is_read`.
    """

    job: str
    id: str
    url: str
    state: RunState
    started: float
    finished: float = 0
    repo: str = ""
    pull: str = ""
    sha: str = ""
    is_read: bool = False
    required_as: str = ""

    @property
    def created(self) -> float:
        return created_at(self.id) or self.started

    @property
    def number(self) -> int:
        """Its id in the index, which sorts by time and is the same in every database."""
        name = "/".join(self.url.split("/")[-2:]) or self.id
        return first_number_at(self.created) | zlib.crc32(name.encode()) >> (32 - _HASH_BITS)

    @property
    def source(self) -> str:
        """A PR counts once however many of its jobs failed, since its own change can fail them all."""
        return self.pull or self.job


class Sighting(Struct, frozen=True):
    """A failure in one run."""

    failure: Failure
    run: IndexedRun
    role: FailureRole = "lead"


class ReadRun(Struct, frozen=True):
    """What the feed keeps of a failed run."""

    found: RunDiagnosis
    excerpt: str
    required_as: str = ""


class Reruns(Struct, frozen=True):
    """How the next run on the same commit ended, after each run with one cause. `alike` failed with it again."""

    passed: int = 0
    alike: int = 0
    otherwise: int = 0

    @property
    def total(self) -> int:
        return self.passed + self.alike + self.otherwise

    @property
    def usually_pass(self) -> bool:
        return self.total >= ENOUGH_RERUNS and 2 * self.passed >= self.total

    @property
    def seldom_pass(self) -> bool:
        """Whether this cause is what stops them."""
        return self.total >= ENOUGH_RERUNS and 5 * self.passed <= self.total and 2 * self.alike >= self.total

    def chance_of(self, in_a_row: int) -> float:
        """That this many runs of one commit have the cause by bad luck, given that the first has."""
        return ((self.alike + 1) / (self.total + 2)) ** (in_a_row - 1)


class IndexScope(Struct, frozen=True, order=True):
    """Runs that the index follows: those of a repository or of a job. `*` in the name stands for any characters."""

    kind: Literal["repo", "job"]
    name: str

    @property
    def key(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def is_exact(self) -> bool:
        return "*" not in self.name

    @property
    def needs_deck(self) -> bool:
        """One job's listing in the bucket costs far less than Deck's whole list."""
        return self.kind == "repo" or not self.is_exact

    def has(self, repo: str = "", job: str = "") -> bool:
        name = repo.lower() if self.kind == "repo" else job
        return bool(name) and fnmatchcase(name, self.name)


class CoveredScope(Struct, frozen=True):
    """The index has the scope's runs from `since` to `listed_at`, which is zero before its first listing.

    `trouble` is why the last listing failed. `jobs_behind` are those whose older runs are still being listed.
    """

    scope: IndexScope
    since: float
    listed_at: float = 0
    trouble: str = ""
    jobs_behind: int = 0


class Coverage(Struct, frozen=True):
    """What an answer from the index rests on. `unread` failed runs are listed and still wait to be read.

    A scope that was last listed before `fresh_since` is out of date.
    """

    scopes: tuple[CoveredScope, ...] = ()
    unread: int = 0
    is_over_budget: bool = False
    now: float = 0
    fresh_since: float = 0

    def of(self, repo: str = "", job: str = "") -> list[CoveredScope]:
        return [one for one in self.scopes if one.scope.has(repo, job)]

    def is_fresh(self, one: CoveredScope) -> bool:
        return one.listed_at >= self.fresh_since


def first_number_at(moment: float) -> int:
    """The lowest id that the index can give a run that began at this Unix time."""
    return max(0, int(moment)) << _HASH_BITS


def start_of(number: int) -> float:
    """When the run with this id in the index began, to the second."""
    return float(number >> _HASH_BITS)


def indexed_run(run: Run, url: str, state: RunState = "failed") -> IndexedRun:
    """The run under the job name in its link, which for a PR's payload run is not that of the job that it copies."""
    *_, job, run_id = [run.job, run.id, *url.split("/")[3:]]
    pull, sha = (run.pull.name, run.pull.sha) if run.pull else ("", "")
    started = run.started or created_at(run_id) or time.time()
    repo = pull.partition("#")[0].lower()
    return IndexedRun(job, run_id, url, state, started, run.finished or started, repo, pull, sha)


def index_key(failure: Failure) -> str:
    """The failure's key. A test that failed with a vague error is counted by its name, and any other not at all.

    A tool's summing-up, such as that a build failed, is the same for every cause, so it counts as vague here.
    """
    cause = innermost(failure.error)
    sums_up = not cause.kind and NOISE.has("summing-up", failure.error[cause.start : cause.end])
    if (key := failure_key(failure)) and not sums_up:
        return key
    by_test = failure_identity(replace(failure, error="", operator="")) if failure.tests else ""
    return by_test and BY_TEST + hashlib.sha256(by_test.encode()).hexdigest()[:16]
