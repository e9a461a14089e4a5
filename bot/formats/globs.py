"""GCS's `matchGlob` patterns, so that a folder on disk is searched in the same way as a bucket."""

import re
from functools import lru_cache

_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|"}


@lru_cache(maxsize=256)
def glob_pattern(glob: str) -> re.Pattern[str]:
    """`**` crosses `/`, `*` does not, and `{a,b}` alternates. Use with `fullmatch`."""
    return re.compile("".join(_PARTS.get(part) or re.escape(part) for part in re.findall(r"\*\*/?|.", glob)))


def sendable(glob: str) -> str:
    """A glob that matches at least as much and has no `**` inside braces, which GCS is suspected to refuse."""
    if not re.search(r"\{[^}]*\*\*", glob):
        return glob
    if not (choice := re.fullmatch(r"\{([^{}]*)\}", glob)):
        return ""
    endings = [re.split(r"\*\*/?", option)[-1] for option in choice[1].split(",")]
    return f"**{{{','.join(endings)}}}" if all(endings) else ""
