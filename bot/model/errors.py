"""Typed errors. Code decides on the type, and the message is for the person who asked."""

from msgspec import Struct


class TriageError(Exception):
    """One sentence that names the cause and, where there is one, what to do."""


class BadRequest(TriageError):
    """The call or the configuration is wrong, whatever the state of the outside world."""


class Unreadable(TriageError):
    """A file, a run or a service's answer could not be read."""


class Missing(Unreadable):
    """It does not exist, which is ordinary for optional files."""


class Denied(Unreadable):
    """It needs credentials that the bot does not have."""


class Unavailable(Unreadable):
    """The service kept failing until the retry deadline. Asking later may work."""


class Unread(Struct, frozen=True):
    """Something that a reply would have used and could not. `outage` says that asking later may work."""

    source: str
    reason: str
    outage: bool = False

    @classmethod
    def because(cls, source: str, error: TriageError) -> "Unread":
        return cls(source, str(error), isinstance(error, Unavailable))
