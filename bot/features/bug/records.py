"""What is looked up for one bug."""

from msgspec import Struct

from bot.formats.ci_search import CiSearchQuery
from bot.formats.links import JobLink, RunLink
from bot.model.failure import Failure

# The category of a failed run that the index has yet to read.
NOT_READ = "not-read"
# The identity of a run whose log has the bug's quoted line, though not as its cause.
HAS_THE_LINE = "has-the-line"


class FinishedRun(Struct, frozen=True, kw_only=True):
    """A finished run. One that passed has no `category`. `identity` follows even a vague failure from run to run."""

    id: str
    job: str
    started: float
    url: str = ""
    pull: str = ""
    hours: float = 0
    category: str = ""
    identity: str = ""
    failures: tuple[Failure, ...] = ()
    tests: tuple[str, ...] = ()


class LinkedRun(Struct, frozen=True):
    """A run that a bug links to, and the bug's `failure` in it. Without one, the run is only background."""

    link: RunLink
    run: FinishedRun
    failure: Failure | None = None

    @property
    def leads(self) -> bool:
        """Whether the run's own verdict is about the bug."""
        return self.failure is not None and self.run.failures[:1] == (self.failure,)


class BugSubject(Struct, frozen=True, kw_only=True):
    """What to look for in other runs. `failures` are forms of one failure, the surest first.

    `lines` are all that the bug quotes, any of which may turn out to be a run's cause.
    `jobs` are where to look. In `whole_jobs`, any failure counts if nothing more exact is found. `search`
    is one that the bug links to, and `matched` are the ids of the runs that it finds.
    """

    text: str
    failures: tuple[Failure, ...] = ()
    lines: tuple[Failure, ...] = ()
    identities: frozenset[str] = frozenset()
    tests: tuple[str, ...] = ()
    jobs: tuple[JobLink, ...] = ()
    whole_jobs: tuple[str, ...] = ()
    linked: tuple[FinishedRun, ...] = ()
    release: str = ""
    is_clone: bool = False
    search: CiSearchQuery | None = None
    matched: frozenset[str] = frozenset()


class PayloadQuestion(Struct, frozen=True):
    """Which payload first had a PR. `release` is like `4.21`, or empty for that of the PR's branch."""

    org: str
    repo: str
    number: int
    release: str = ""
