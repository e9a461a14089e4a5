"""The one answer to "is this the same failure?"."""

import re
from functools import lru_cache
from hashlib import sha256

from bot.failures.fingerprint import fingerprint
from bot.failures.innermost import innermost
from bot.failures.kinds import KINDS
from bot.failures.operators import is_only_down, operators_named, root_operator
from bot.model.failure import Failure

# Raise it with any change that gives some failure another key. Whatever outlives a release stores the Failure too.
KEY_VERSION = 3

_HOST = re.compile(r"(?:://|\b(?:lookup|host:?|to) |: (?=\S+/#))((?:[a-z#][\w#-]*\.)+[a-z#]+)")
_CODE = re.compile(r"\b[45]\d\d\b|(?<=code )\d+|(?<=status )\d+")
_WATCHED_OPERATOR = re.compile(r"clusteroperator/([a-z-]+) should not change condition/(?:Available|Degraded)")
# The character at which a parser stopped is all that it says of what it was given.
_CHARACTER = re.compile(r"(?<=character )\\?'[^\d\s]{1,4}?'")


def failure_key(failure: Failure | None) -> str:
    """Equal for failures with one cause. Empty if the error is too vague to tell this failure from another.

    It is made from the error's innermost cause, so the job, the step and the tests that noticed do not count. Two
    errors say no more than what is broken, and are keyed by that: an operator that is down, and an aggregator's count.
    """
    if not failure:
        return ""
    if operator := _down_operator(failure.error, failure.operator):
        return _hashed("operator", operator)
    if failure.tests and KINDS.has("other-runs", failure.error):
        watched = _WATCHED_OPERATOR.search(failure.tests[0])
        return _hashed("operator", watched[1]) if watched else _hashed("test", failure.tests[0])
    return _key(failure.error)


def failure_identity(failure: Failure, kind: str = "") -> str:
    """The key or, for a vague failure, how it ended (its cause's `kind`), in which step and at which test.

    That is enough to follow one job's failure from run to run, but not to tie two jobs or a bug together.
    """
    return failure_key(failure) or "|".join(["vague", kind, failure.place.step, *failure.tests[:1]])


def same_failure(first: Failure | None, second: Failure | None) -> bool:
    return failure_key(first) == failure_key(second) != ""


@lru_cache(maxsize=4096)
def _key(error: str) -> str:
    cause = innermost(error)
    if not cause.is_specific:
        return ""
    said = fingerprint(error[cause.start : cause.end])
    parts = [cause.kind.name if cause.kind and cause.kind.one_key else cause.phrase.lower()]
    if cause.kind and cause.kind.by_host and (host := _HOST.search(said)):
        parts += [host[1], *_CODE.findall(said)]
    elif not (cause.kind and cause.kind.identifies):
        parts += [*sorted(cause.words), *_CODE.findall(said), *_CHARACTER.findall(error, cause.start, cause.end)]
    return _hashed(*parts)


@lru_cache(maxsize=4096)
def _down_operator(error: str, operator: str) -> str:
    """A lost connection or a 5xx is known by its host. Where an operator names none, it stands in for the host."""
    cause = innermost(error)
    if operator and cause.kind and cause.kind.by_host and not _HOST.search(fingerprint(error)):
        return operator
    operator = operator or root_operator(operators_named(error))
    return operator if operator and is_only_down(error) else ""


def _hashed(*parts: str) -> str:
    return f"{KEY_VERSION}-{sha256(' '.join(parts).encode()).hexdigest()[:16]}"
