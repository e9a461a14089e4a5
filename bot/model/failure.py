"""One failure, in the form in which every feature compares failures."""

from msgspec import Struct


class Place(Struct, frozen=True):
    """Where a failure happened. Any part may be unknown."""

    job: str = ""
    step: str = ""
    phase: str = ""


class Failure(Struct, frozen=True):
    """`error` is the line that explains it, masked, or empty if none does. `tests` are those that noticed it.

    `operator` is the cluster operator whose own message the error is.
    `bot.failures.build` makes these, and `bot.failures.key` compares them.
    """

    error: str = ""
    tests: tuple[str, ...] = ()
    place: Place = Place()
    operator: str = ""


class UnfiledCause(Struct, frozen=True):
    """A cause in a list that has no bug, and one of its runs. `component` is OCPBUGS's, if it is known."""

    failure: Failure
    job: str
    pull: str
    url: str
    component: str = ""
