"""Why a line leads: the candidates with their scores, and an excerpt of the files that they came from."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace


class ScoredLine(Struct, frozen=True):
    """`parts` are the points that make up its score. `n` is its number in the excerpt, if it is there."""

    text: str
    source: str
    score: float
    parts: dict[str, float]
    n: int | None = None


class ExcerptLine(Struct, frozen=True):
    n: int
    source: str
    text: str
    url: str | None = None


class Explanation(Struct, frozen=True):
    """`candidates` are best first, and `excerpt` is in the files' order. All of it is masked."""

    candidates: tuple[ScoredLine, ...] = ()
    excerpt: tuple[ExcerptLine, ...] = ()

    def named(
        self, name_of: Callable[[str], str], url_of: Callable[[str], str | None] = lambda _: None
    ) -> "Explanation":
        """With each source under the name that its reader knows, and linked."""
        return Explanation(
            tuple(replace(line, source=name_of(line.source)) for line in self.candidates),
            tuple(
                replace(line, source=name_of(line.source), url=line.url or url_of(line.source)) for line in self.excerpt
            ),
        )
