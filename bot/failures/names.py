"""The one shortener of test names."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.text.wording import clip

_SUITE = re.compile(r"^openshift-tests(?:-upgrade)?\.")
_TAGS = re.compile(
    r"\[(?:Suite|Skipped|apigroup|Feature|OCPFeatureGate|FeatureGate|Monitor|Jira|Timeout):[^\]]*\]"
    r"|\[(?:It|Serial|Parallel|Disruptive|Slow|Early|Late|Conformance|NodeConformance|LinuxOnly)\]"
)
_LEADING_TAGS = re.compile(r"^(?:\[[^\]]*\]\s*)+")


def short_test_name(name: str, limit: int = 150) -> str:
    """The name without the tags that only schedule or route the test."""
    short = " ".join((_TAGS.sub("", _SUITE.sub("", name)).strip() or name).split())
    end = short.rfind(" ", limit * 3 // 4, limit) if len(short) > limit else -1
    return f"{short[:end]}…" if end > 0 else clip(short, limit)


def bare_name(name: str) -> str:
    """The words of a name, for comparing: in lower case, and without tags or punctuation at the end."""
    return " ".join(re.sub(r"\[[^\[\]]*\]", " ", _SUITE.sub("", name)).casefold().split()).strip(" .:,")


def headline_names(names: Iterable[str], limit: int) -> dict[str, str]:
    """Names for tests shown together: without leading tags, and with the words that tell each from the rest."""
    whole = {name: short_test_name(name, len(name)) for name in names}
    bare = {name: _LEADING_TAGS.sub("", text) or text for name, text in whole.items()}
    for fuller in (whole, {name: name for name in whole}):
        counts = Counter(bare.values())
        bare = {name: fuller[name] if counts[text] > 1 else text for name, text in bare.items()}
    return {name: _told_apart(text, bare.values(), limit) for name, text in bare.items()}


def _told_apart(text: str, others: Iterable[str], limit: int) -> str:
    """Cuts the middle where cutting the end would lose the first word that differs from the likest other name."""
    shared = max((_shared_start(text, other) for other in others if other != text), default=0)
    if len(text) <= limit or shared < limit * 2 // 3:
        return clip(text, limit)
    start = text[: limit // 3].rsplit(" ", 1)[0]
    word = max(text.rfind(" ", 0, shared) + 1, shared - limit // 3)
    # A short ending leaves room for the words that lead up to it.
    fitting = text.find(" ", len(text) - (limit - len(start) - 3)) + 1
    return clip(f"{start} … {text[min(word, fitting or word) :]}", limit)


def _shared_start(text: str, other: str) -> int:
    differing = (at for at, (ours, theirs) in enumerate(zip(text, other, strict=False)) if ours != theirs)
    return next(differing, min(len(text), len(other)))
