"""The one grouper. Items join by their failures' key, and by whatever ties the feature adds."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from bot.failures.key import failure_key
from bot.model.failure import Failure

T = TypeVar("T")

SAME_ERROR = "error"


class Tie(NamedTuple):
    """A feature's own reason to join the items at two indexes, such as shared runs.

    A `weak` tie counts last, and never joins two groups that each have a specific error.
    """

    first: int
    second: int
    kind: str
    weak: bool = False


class Group(NamedTuple, Generic[T]):
    """`members` are in the order given. `ties` are the kinds of evidence that joined them, by name."""

    members: tuple[T, ...]
    ties: tuple[str, ...] = ()


def group_by_cause(
    items: Sequence[T], failure_of: Callable[[T], Failure | None], ties: Iterable[Tie] = ()
) -> list[Group[T]]:
    """Every item in exactly one group, the groups in the order of their first members."""
    keys = [failure_key(failure_of(item)) for item in items]
    first_with: dict[str, int] = {}
    by_key = [Tie(first_with.setdefault(key, index), index, SAME_ERROR) for index, key in enumerate(keys) if key]
    given = list(ties)
    group_of = [[index] for index in range(len(items))]
    kinds: list[set[str]] = [set() for _ in items]
    for tie in (*(tie for tie in given if not tie.weak), *by_key, *(tie for tie in given if tie.weak)):
        small, large = sorted((group_of[tie.first], group_of[tie.second]), key=len)
        if small is large or (tie.weak and all(any(keys[index] for index in side) for side in (small, large))):
            continue
        kinds[tie.first].add(tie.kind)
        large += small
        for index in small:
            group_of[index] = large
    return [
        Group(tuple(items[i] for i in sorted(members)), tuple(sorted({kind for i in members for kind in kinds[i]})))
        for members in {id(members): members for members in group_of}.values()
    ]
