"""A job run, the PR that it tested, and a rerun that the bot may post."""

from msgspec import Struct


class Pull(Struct, frozen=True):
    org: str
    repo: str
    number: int
    sha: str = ""

    @property
    def name(self) -> str:
        return f"{self.org}/{self.repo}#{self.number}"


class Run(Struct, frozen=True):
    """`type` is presubmit, postsubmit, periodic or batch. Times are Unix seconds. `signature` is its failure's key.

    `other_pulls` are the further PRs that a payload run tested together with `pull`.
    """

    job: str = ""
    id: str = ""
    type: str = ""
    pull: Pull | None = None
    context: str = ""
    rerun_command: str | None = None
    optional: bool = False
    started: float | None = None
    finished: float | None = None
    payload: str = ""
    failed_phase: str = ""
    failed_step: str = ""
    signature: str = ""
    other_pulls: tuple[Pull, ...] = ()


class RetestOffer(Struct, frozen=True, array_like=True):
    """What a Retest button would post, and the ids of the failed runs that it replaces.

    Stored click markers are hashes of this record as a JSON array, so its fields and their order are fixed.
    """

    pull: Pull
    command: str
    run_ids: tuple[str, ...]
