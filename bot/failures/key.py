"""The one answer to "is this the same failure?"."""

import re
from functools import lru_cache
from hashlib import sha256

from bot.failures.fingerprint import fingerprint
from bot.model.failure import Failure

# Raise it with any change that gives some failure another key. Whatever outlives a release stores the Failure too.
KEY_VERSION = 2
FEWEST_SPECIFIC_WORDS = 2

_SOURCE_POSITION = re.compile(r"^(?:fail \[[^\]]*\]: |\w+\.go:\d+: |\[FAILED\] )")
# Paths and host names differ between runs of one failure. An operator's name does not.
_PLAIN_WORD = re.compile(r"(?:(?<![\w#./-])|(?<=operator/))\w[\w-]*+(?![#/]|\.\w)")
# Unrelated faults end in these words.
_VAGUE = re.compile(
    "timed|out|timeout|waiting|for|the|condition|context|deadline|exceeded|unexpected|error|occurred|expected|true"
    "|false|equal|bool|nil|failed|fail|exit|status|code|after|test|interrupted|user|not|have|int|string"
)


def failure_key(failure: Failure | None) -> str:
    """Equal for failures with one cause. Empty if the error is too vague to tell this failure from another."""
    return _key(failure.error) if failure else ""


def same_failure(first: Failure | None, second: Failure | None) -> bool:
    return failure_key(first) == failure_key(second) != ""


def without_position(error: str) -> str:
    """The error without the test's file and line."""
    return _SOURCE_POSITION.sub("", error)


@lru_cache(maxsize=4096)
def _key(error: str) -> str:
    line = fingerprint(without_position(error))
    if sum(not _VAGUE.fullmatch(word) for word in set(re.findall("[a-z]{3,}", line))) < FEWEST_SPECIFIC_WORDS:
        return ""
    words = set(_PLAIN_WORD.findall(line))
    identity = " ".join(sorted(words)) if len(words) > 3 else line
    return f"{KEY_VERSION}-{sha256(identity.encode()).hexdigest()[:16]}"
