"""Remarks that ask for a command in other words, such as "where is the must-gather?"."""

import re

from bot.features.followup.analysis.intents import LONGEST_REMARK, Intent, intent_of
from bot.runs.analysis.landmarks import landmark_named

_LOGS = r"(?:the |this |its |any |all (?:the )?)?(?:pod |build |other |run'?s )?(?:logs?|artifacts|files|run)"
_POLITE = r"(?:(?:please|hey|hi|can you|could you|would you)[ ,]+)*"
_SEARCHES = [
    re.compile(rf"{_POLITE}{pattern}(?:,? please)?[?.]?", re.IGNORECASE)
    for pattern in (
        rf"(?:search|grep|check|scan|look)(?: in| through)? {_LOGS} for (.+?)",
        rf"(?:search for|grep for|grep|look for|find|is there(?: an?| any)?|are there(?: any)?|is) (.+?) "
        rf"(?:anywhere )?in {_LOGS}",
        rf"do(?:es)? {_LOGS} (?:mention|contain) (.+?)",
        r"(?:grep|look) for (.+?)",
    )
]
_NO_WORDS = ("anything", "something", "anything else", "more", "it", "this", "that")
_WHERE = re.compile(r"\bwhere(?:'?s| is| are| can| do| to)\b|\b(?:links?|url|download|give me|send me)\b|^\S+\??$")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:json|ya?ml|log|txt|xml|html|tar|gz)\b")
_ALL_FILES = re.compile(r"\b(?:artifacts|files)\W*$")


def as_command(remark: str) -> str:
    """The command that the remark means, with its argument, or else the remark itself."""
    if len(remark) > LONGEST_REMARK or "\n" in remark or (intent := intent_of(remark)) in (Intent.KNOWN, Intent.FILE):
        return remark
    words = next((found[1] for search in _SEARCHES if (found := search.fullmatch(remark))), "")
    if words and words.lower() not in _NO_WORDS:
        return f"grep {words}"
    if remark.lower().startswith(("grep ", "files ")):
        return remark
    if (name := file_asked_for(remark)) is not None:
        return f"files {name}".strip()
    return intent.value if intent in (Intent.COMPARE, Intent.BRIEF) else remark


def file_asked_for(remark: str) -> str | None:
    """What to call the file whose link is wanted. Empty for all the usual ones, and None if no link is."""
    remark = remark.strip().lower()
    if not _WHERE.search(remark) or remark.rstrip("?") in ("intervals", "log", "logs"):
        return None
    if named := _FILE_NAME.search(remark):
        return named[0]
    if kind := landmark_named(remark):
        return kind.title
    return "" if _ALL_FILES.search(remark) else None
