"""The only commands that the bot posts, and the only ones it builds from names that others chose."""

import re
from collections.abc import Sequence

RETEST = "/retest"
RETEST_REQUIRED = "/retest-required"

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,199}", re.ASCII)
# After /test, these start whole groups of jobs.
_GROUPS = ("all", "remaining-required")


def names_in(command: str | None) -> tuple[str, ...]:
    """The names in `/test a b`. Empty for any other text, so that nothing can ride along with a name."""
    verb, *names = (command or "").split(" ")
    safe = all(_NAME.fullmatch(name) and name not in _GROUPS for name in names)
    return tuple(names) if verb == "/test" and safe else ()


def rerun_of(names: Sequence[str]) -> str:
    """One command for names that came from `names_in`."""
    return " ".join(["/test", *dict.fromkeys(names)])


def is_rerun(command: str | None) -> bool:
    return command in (RETEST, RETEST_REQUIRED) or bool(names_in(command))
