"""Known issues, the bugs behind them, and bug reports that wait to be filed."""

from msgspec import Struct

from bot.model.evidence import Evidence, Link
from bot.model.failure import Failure


class SeenFailure(Struct, frozen=True):
    """A failure that someone wants to tie to a bug, or to file. `title` states its cause, and `links` show it.

    `pull` is `org/repo#number` and `release` is like `4.21`. Either may be empty.
    """

    failure: Failure
    title: str
    links: tuple[Link, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    component: str = ""
    release: str = ""
    pull: str = ""
