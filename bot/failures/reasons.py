"""Whether one line is the reason for another that was printed near it."""

from bot.failures.cues import TROUBLE
from bot.failures.innermost import innermost
from bot.failures.kinds import ErrorKind
from bot.failures.operators import is_about_the_cluster, operators_named


def explains(line: str, other: str, came_first: bool, is_stated: bool) -> bool:
    """`is_stated` is whether `line` is given as an error, and does not merely have words of trouble."""
    if others := _reason_in(other):
        is_plainer = not others.identifies and bool((kind := _reason_in(line)) and kind.identifies)
        return is_plainer or (came_first and is_stated and follows_from(other, line))
    # An operator that is down is explained by its own message, wherever that is.
    if not _only_says_what_failed(other) or operators_named(other) or operators_named(line):
        return False
    if kind := _reason_in(line):
        # What is reported missing afterwards is what the failed step should have made.
        return came_first or not (is_stated and kind.name == "missing")
    return came_first and is_stated and innermost(line).is_specific and not _only_says_what_failed(line)


def follows_from(effect: str, cause: str) -> bool:
    """Any error may follow from an outside service's, and a thing goes missing after any other error."""
    later, earlier = _reason_in(effect), _reason_in(cause)
    if not later or not earlier or later.outside:
        return False
    return earlier.outside or (later.name == "missing" and earlier.name != "missing")


def is_telling(line: str) -> bool:
    """Whether a line names a fault that healthy tests do not meet, as they do a thing that is not there yet."""
    kind = _reason_in(line)
    return bool(kind and kind.name not in ("missing", "race"))


def _reason_in(line: str) -> ErrorKind | None:
    """Losing touch with the cluster under test is as often an effect as a cause."""
    kind = innermost(line).kind
    return kind if kind and not kind.symptom and not (kind.by_host and is_about_the_cluster(line)) else None


def _only_says_what_failed(line: str) -> bool:
    """As in "failed to install Istio", or "a: b: could not apply it: exit status 1"."""
    cause = innermost(line)
    return bool(cause.kind) or TROUBLE.has("failure-words", line[cause.start : cause.end])
