"""What the bot remembers of a failed run."""

from msgspec import Struct

from bot.failures.key import failure_key
from bot.model.failure import Failure


class Sighting(Struct, frozen=True):
    """A failure in one run, which started `at`. `pull` is `org/repo#number`, or empty.

    `is_deeper` says that it lies behind the failure of the run's first verdict, which has a sighting of its own.
    """

    failure: Failure
    job: str
    run_id: str
    pull: str
    url: str
    at: float
    is_deeper: bool = False

    @property
    def key(self) -> str:
        return failure_key(self.failure)
