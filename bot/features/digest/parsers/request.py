"""Parses the words after `/triage digest`."""

import re
from difflib import get_close_matches
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from bot.config.digests import DAYS, MOST_JOBS, Day, Scope, find_zone, nearest_zones, split_names
from bot.features.digest.messages import usage
from bot.formats.links import is_name, parse_repository
from bot.model.errors import BadRequest

ACTIONS = ("subscribe", "list", "now", "snooze", "unsubscribe")
SNOOZE_DAYS, LONGEST_SNOOZE = 7, 90

_TIME = re.compile(r"([0-9]{1,2})(?::([0-9]{2}))?(am|pm)|([0-9]{1,2}):([0-9]{2})", re.IGNORECASE)
_LENGTH = re.compile(r"(?:^|\s)(?:for\s)?(?:([0-9]{1,4})\s?(d|days?|w|weeks?)?|off)$", re.IGNORECASE)
_COMPONENT = re.compile(r"""(?:^|\s)components? ?[=:] ?(?:((?:(?:"[^"]*"|'[^']*')(?:,|$| ))+)|(.*))""", re.IGNORECASE)
_JOBS = re.compile(r"(?:^|\s)jobs? ?[=:] ?(\S*)", re.IGNORECASE)
_REPO = re.compile(r"(?:^|\s)repo(?:sitory|s)? ?[=:] ?(\S*)", re.IGNORECASE)
LONGEST_REQUEST = 2000
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class DigestRequest(Struct, frozen=True):
    """An empty `zone` means the subscriber's own. A snooze of 0 days ends one.

    Only requests that the first release stored have a `component`, which takes no children.
    """

    action: str
    view: str = ""
    component: str = ""
    time: str = "09:00"
    zone: str = ""
    days: tuple[Day, ...] = DAYS
    quiet: bool = False
    snooze_days: int = SNOOZE_DAYS
    components: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    weekly: bool = False
    repo: str = ""

    @property
    def names_a_scope(self) -> bool:
        return bool(self.view or self.jobs or self.repo)

    @property
    def scope(self) -> Scope:
        return Scope(self.view, self.jobs, self.component, self.components, self.repo)


def parse_digest_request(text: str) -> DigestRequest:
    if len(text) > LONGEST_REQUEST:
        raise BadRequest(usage.TOO_LONG.format(most=LONGEST_REQUEST))
    action, _, rest = re.sub(" ?, ?", ",", " ".join(text.split())).partition(" ")
    action = action.lower()
    if action not in ACTIONS:
        guess = usage.did_you_mean(get_close_matches(action, ACTIONS, n=1))
        raise BadRequest(usage.UNKNOWN_ACTION.format(actions=", ".join(ACTIONS)) + guess)
    options: dict[str, Any] = {}
    if action == "snooze" and (length := _LENGTH.search(rest)):
        rest, options["snooze_days"] = rest[: length.start()], _snooze_days(length)
    scope, words = _split_scope(rest)
    if action == "subscribe" and not (scope.view or scope.jobs or scope.repo):
        raise BadRequest(usage.NO_VIEW)
    if action != "subscribe" and words:
        raise BadRequest(usage.EXTRA_WORD.format(word=words[0]))
    for word in split_names(",".join(words)):
        if not (option := _option(word)):
            raise BadRequest(_not_an_option(word))
        if "days" in option and "days" in options:
            option["days"] = tuple(day for day in DAYS if day in option["days"] + options["days"])
        options |= option
    if options.get("weekly") and len(options.setdefault("days", DAYS[:1])) > 1:
        raise BadRequest(usage.ONE_DAY)
    return DigestRequest(action, **asdict(scope), **options)


def _split_scope(text: str) -> tuple[Scope, list[str]]:
    """What the digest covers, and the other words. An `org/repo` may stand where a view would."""
    jobs, repo = _jobs(text), _repo(text)
    components, words = _split_components(_REPO.sub("", _JOBS.sub("", text)))
    view = words.pop(0) if words and not _option(words[0]) else ""
    if not repo and (repo := parse_repository(view)):
        view = ""
    if repo and (view or components or jobs):
        raise BadRequest(usage.REPO_ALONE)
    if jobs and (view or components):
        raise BadRequest(usage.JOBS_ALONE)
    return Scope(view, jobs, "", components, repo), words


def _repo(text: str) -> str:
    repos = set(map(parse_repository, _REPO.findall(text)))
    if len(repos) > 1 or "" in repos:
        raise BadRequest(usage.NOT_A_REPO)
    return next(iter(repos), "")


def _jobs(text: str) -> tuple[str, ...]:
    given = _JOBS.findall(text)
    jobs = tuple(sorted({job for names in given for job in split_names(names)}))
    if given and not (0 < len(jobs) <= MOST_JOBS and all(map(is_name, jobs))):
        raise BadRequest(usage.NOT_JOBS.format(most=MOST_JOBS))
    return jobs


def _split_components(text: str) -> tuple[tuple[str, ...], list[str]]:
    """Component names hold spaces, so unquoted ones run up to the options that end the line."""
    if not (found := _COMPONENT.search(text)):
        return (), text.split()
    if found[1]:
        named, after = found[1], text[found.end() :]
    else:
        named, *repeated = re.split(r"(?i)(?= components? ?[=:])", found[2], maxsplit=1)
        words, after = named.split(), "".join(repeated)
        while len(words) > 1 and _option(words[-1]):
            after = f"{words.pop()} {after}"
        named = " ".join(words)
    if not (components := split_names(named)):
        raise BadRequest(usage.NO_COMPONENT)
    more, words = _split_components(after)
    return components + more, text[: found.start()].split() + words


def _option(word: str) -> dict[str, Any] | None:
    word = word.lower().strip(",")
    if time := _TIME.fullmatch(word):
        return {"time": _clock_time(time)}
    if word in ("weekdays", "daily"):
        return {"days": DAYS[:5] if word == "weekdays" else DAYS}
    if word in ("quiet", "weekly"):
        return {word: True}
    if days := _days(word):
        return {"days": days}
    return {"zone": zone} if (zone := find_zone(word)) else None


def _days(word: str) -> tuple[Day, ...]:
    """`mon,wed` or `mon-fri`."""
    chosen: set[int] = set()
    for part in word.split(","):
        ends = [n for end in part.split("-") for n, name in enumerate(_DAY_NAMES) if end[2:] and name.startswith(end)]
        if len(ends) != part.count("-") + 1:
            return ()
        chosen |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return tuple(DAYS[number] for number in sorted(chosen))


def _clock_time(time: re.Match[str]) -> str:
    hour, minute, half = int(time[1] or time[4]), int(time[2] or time[5] or 0), time[3]
    if minute > 59 or hour > (12 if half else 23):
        raise BadRequest(usage.NOT_A_TIME.format(word=time[0]))
    return f"{hour % 12 + 12 * (half == 'pm') if half else hour:02d}:{minute:02d}"


def _snooze_days(length: re.Match[str]) -> int:
    days = int(length[1] or 0) * (7 if (length[2] or "").lower().startswith("w") else 1)
    if days > LONGEST_SNOOZE:
        raise BadRequest(usage.SNOOZE_TOO_LONG.format(days=LONGEST_SNOOZE))
    return days


def _not_an_option(word: str) -> str:
    if word[0].isdigit():
        return usage.NOT_A_TIME.format(word=word)
    if guess := get_close_matches(word.lower(), ["weekdays", "weekly", "quiet", "daily"], n=1, cutoff=0.75):
        return usage.NOT_AN_OPTION.format(word=word) + usage.did_you_mean(guess)
    return usage.NOT_A_ZONE.format(word=word) + (usage.did_you_mean(nearest_zones(word)) or usage.ZONE_EXAMPLE)
