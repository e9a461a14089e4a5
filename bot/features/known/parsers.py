"""What people type to name a bug."""

from bot.formats.links import BugLink, parse_target
from bot.model.errors import BadRequest

ONE_BUG = "Name one bug, by its key or its link, such as OCPBUGS-12345."


def bug_key(text: str) -> str:
    keys = {target.key for word in text.split() if isinstance(target := parse_target(word), BugLink)}
    if len(keys) != 1:
        raise BadRequest(ONE_BUG)
    return keys.pop()
