"""The parts of GitHub's answers that triage reads, under GitHub's own field names."""

from msgspec import Struct, field

from bot.formats.links import RunLink, parse_link

TIDE = "tide"

# The days of further silence after which OpenShift's robot closes an issue or a PR.
IDLE_DAYS = {"rotten": 30, "stale": 60}


class User(Struct, frozen=True):
    login: str


class Label(Struct, frozen=True):
    name: str


class Repository(Struct, frozen=True):
    full_name: str
    private: bool


class Head(Struct, frozen=True):
    sha: str


class Base(Struct, frozen=True):
    ref: str
    repo: Repository
    sha: str = ""


class PullFile(Struct, frozen=True):
    """GitHub leaves out the `patch` of a binary file or a very large diff."""

    filename: str
    patch: str | None = None
    changes: int = 0


class GitHubPost(Struct, frozen=True, kw_only=True):
    """Something a user wrote. A deleted account leaves `user` null."""

    user: User | None = None
    body: str | None = None
    html_url: str = ""
    created_at: str = ""

    @property
    def author(self) -> str:
        return self.user.login if self.user else "a deleted user"

    @property
    def text(self) -> str:
        return self.body or ""


class Comment(GitHubPost, frozen=True, kw_only=True):
    """A comment or, with `submitted_at`, a review."""

    updated_at: str = ""
    submitted_at: str | None = None

    @property
    def at(self) -> str:
        return self.submitted_at or self.created_at


class Issue(GitHubPost, frozen=True, kw_only=True):
    """GitHub serves a PR as an issue too, with `pull_request` set."""

    title: str
    state: str
    label_records: tuple[Label, ...] = field(default=(), name="labels")
    pull_request: dict[str, object] | None = None

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(label.name for label in self.label_records)


class PullRequest(Issue, frozen=True, kw_only=True):
    """`state` is closed for a merged PR too. `mergeable` is null until GitHub has tried the merge."""

    merged: bool
    head: Head
    base: Base
    draft: bool = False
    mergeable: bool | None = None
    merged_at: str | None = None

    @property
    def head_sha(self) -> str:
        return self.head.sha


class Status(Struct, frozen=True):
    """The latest result of one context. `state` is pending, success, failure or error."""

    context: str
    state: str
    description: str | None = None
    target_url: str | None = None
    updated_at: str = ""

    @property
    def failed(self) -> bool:
        return self.state in ("failure", "error") and self.context != TIDE

    @property
    def says(self) -> str:
        """The description without the padding and the base commit that Prow appends."""
        return " ".join((self.description or "").partition("BaseSHA:")[0].split())

    @property
    def run(self) -> RunLink | None:
        link = parse_link(self.target_url or "")
        return link if isinstance(link, RunLink) else None


class CheckRun(Struct, frozen=True):
    """A result from a CI system other than Prow, such as GitHub Actions."""

    name: str
    conclusion: str | None = None
    html_url: str | None = None

    def as_status(self) -> Status:
        passed = self.conclusion in ("success", "neutral", "skipped")
        state = "pending" if self.conclusion is None else "success" if passed else "failure"
        return Status(self.name, state, None, self.html_url)
