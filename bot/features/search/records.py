"""What is searched for, and what the index and ci-search find."""

from typing import Literal

from msgspec import Struct

from bot.formats.ci_search import CiSearchQuery
from bot.index.listed_causes import CauseExample
from bot.index.matches import Matches
from bot.index.records import Coverage, IndexedRun
from bot.model.errors import Unread
from bot.model.evidence import Evidence, Link


class SearchRequest(Struct, frozen=True):
    """`text` is masked, and `key` is that of the failure that it states. `name` is of the `only` runs to search.

    With a `link`, `text` is empty unless the index can do the same search, and may be wanted `in_any_order`.
    """

    text: str
    key: str = ""
    only: Literal["repo", "job"] | None = None
    name: str = ""
    link: CiSearchQuery | None = None
    in_any_order: bool = False


class MatchedCause(Struct, frozen=True):
    """The cause of some of the runs found. The words may be only beside it, unless it `has_the_words`."""

    example: CauseExample
    runs: int
    has_the_words: bool


class FromIndex(Struct, frozen=True):
    """`named` are the newest run of each of the jobs with most matches, and `line` is from the newest of those.

    `alike` are the runs with the same cause, if they are more than have the words. `repo` is the only one searched.
    """

    coverage: Coverage
    matches: Matches = Matches("phrase")
    causes: tuple[MatchedCause, ...] = ()
    named: tuple[IndexedRun, ...] = ()
    line: Evidence | None = None
    alike: Matches | None = None
    repo: str = ""
    since: float = 0
    # Whether the words are the cause of none of the runs that were looked at.
    is_beside: bool = False
    is_name_known: bool = True


class FromCiSearch(Struct, frozen=True):
    """`runs` are newest first. `page` shows the same search, which reached back to `since`."""

    prow: str
    page: str
    since: float
    runs: tuple[IndexedRun, ...] = ()
    line: Evidence | None = None
    bugs: tuple[Link, ...] = ()
    unread: Unread | None = None
