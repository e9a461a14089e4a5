"""ci-search's queries, as its links hold them and its API takes them, and its answers."""

import re
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct

from bot.formats.links import find_urls

TWO_DAYS, TWO_WEEKS = 2 * 86_400, 14 * 86_400
LONGEST_PATTERN = 2000

_KINDS = ("junit", "build-log", "issue", "bug", "all", "bug+issue", "bug+junit", "bug+issue+junit")
_DEFAULT_KIND = "bug+issue+junit"
_PAGES = ("", "search", "v2/search", "chart", "chart.png")
_UNITS = {"h": 3600, "m": 60, "s": 1}
_AGE = re.compile(r"(?:[0-9]{1,7}[hms]){1,3}")
# What a pattern may hold that only stands for whatever lies between two words.
_GAP = re.compile(r"\.[*+]\??")
_BETWEEN = re.compile(r"^(?:\(\?i\))?\^?|\\[sW][*+]?|\\[^\w]|\$$")


class CiSearchQuery(Struct, frozen=True):
    """`patterns` are ripgrep's, and `jobs` and `but_jobs` Go's. `host` is that of the link that held it, if one did."""

    patterns: tuple[str, ...]
    seconds: int = TWO_WEEKS
    kind: str = "all"
    jobs: str = ""
    but_jobs: str = ""
    host: str = ""

    @property
    def parameters(self) -> list[tuple[str, str]]:
        age = f"{self.seconds // 3600}h" if self.seconds % 3600 == 0 else f"{self.seconds}s"
        named = {"maxAge": age, "type": self.kind, "name": self.jobs, "excludeName": self.but_jobs}
        return [*(("search", pattern) for pattern in self.patterns), *(pair for pair in named.items() if pair[1])]


class CiSearchMatch(Struct, frozen=True):
    """`filename` is really the kind of text, such as `junit` or `issue`."""

    filename: str = ""
    context: list[str] | None = None


# By a run's or an issue's link, and then by pattern.
CiSearchAnswer = dict[str, dict[str, list[CiSearchMatch]]]


def parse_search_link(text: str) -> CiSearchQuery | None:
    """The query of a text that is one link to a ci-search. Its host is never contacted."""
    urls = list(find_urls(text)) if len(text.split()) == 1 else []
    try:
        parts = urlsplit(urls[0] if urls else "")
    except ValueError:
        return None
    host, given = parts.hostname or "", parse_qs(parts.query)
    is_its_page = re.match(r"(?:ci-)?search\.(?:.*\b(?:ci|dptools)\b)", host) and parts.path.strip("/") in _PAGES
    if not (is_its_page and (patterns := tuple(one[:LONGEST_PATTERN] for one in given.get("search", ())[:5]))):
        return None
    age, kind, jobs, but_jobs = (given.get(name, [""])[0] for name in ("maxAge", "type", "name", "excludeName"))
    parts_of_age = re.findall(r"([0-9]+)(\w)", age) if _AGE.fullmatch(age) else []
    seconds = min(TWO_WEEKS, sum(int(number) * _UNITS[unit] for number, unit in parts_of_age) or TWO_DAYS)
    kind = kind.replace(" ", "+")
    return CiSearchQuery(patterns, seconds, kind if kind in _KINDS else _DEFAULT_KIND, jobs, but_jobs, host)


def pattern_for(phrases: list[list[str]]) -> str:
    """Matches each phrase's words whatever their case and punctuation. The words are letters and digits only."""
    return "(?i)" + ".*".join(r"[\W_]+".join(words) for words in phrases if words)


def phrases_in(pattern: str) -> list[str]:
    """The plain stretches of a pattern that is only those, with `.*` between them. Nothing for any other."""
    phrases = [_BETWEEN.sub(" ", part).strip() for part in _GAP.split(pattern)]
    return [] if any(re.search(r"[\\|()\[\]{}*+?^$]", one) for one in phrases) else list(filter(None, phrases))
