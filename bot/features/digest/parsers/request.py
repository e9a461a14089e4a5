"""Parses the words after `/triage digest`."""

import re
from difflib import get_close_matches
from typing import Any

from msgspec import Struct

from bot.config.digests import DAYS, Day, find_zone, nearest_zones
from bot.features.digest.messages import usage
from bot.model.errors import BadRequest

ACTIONS = ("subscribe", "list", "now", "snooze", "unsubscribe")
SNOOZE_DAYS, LONGEST_SNOOZE = 7, 90

_TIME = re.compile(r"([0-9]{1,2})(?::([0-9]{2}))?(am|pm)|([0-9]{1,2}):([0-9]{2})", re.IGNORECASE)
_LENGTH = re.compile(r"(?:^|\s)(?:for\s)?(?:([0-9]{1,4})\s?(d|days?|w|weeks?)?|off)$", re.IGNORECASE)
_COMPONENT = re.compile(r"""(?:^|\s)component ?[=:] ?(?:"([^"]*)"|'([^']*)'|(.*))""", re.IGNORECASE)
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class DigestRequest(Struct, frozen=True):
    """An empty `zone` means the subscriber's own. A snooze of 0 days ends one."""

    action: str
    view: str = ""
    component: str = ""
    time: str = "09:00"
    zone: str = ""
    days: tuple[Day, ...] = DAYS
    quiet: bool = False
    snooze_days: int = SNOOZE_DAYS


def parse_digest_request(text: str) -> DigestRequest:
    action, _, rest = " ".join(text[:500].split()).partition(" ")
    action = action.lower()
    if action not in ACTIONS:
        guess = usage.did_you_mean(get_close_matches(action, ACTIONS, n=1))
        raise BadRequest(usage.UNKNOWN_ACTION.format(actions=", ".join(ACTIONS)) + guess)
    options: dict[str, Any] = {}
    if action == "snooze" and (length := _LENGTH.search(rest)):
        rest, options["snooze_days"] = rest[: length.start()], _snooze_days(length)
    component, words = _split_component(rest)
    view = words.pop(0) if words and not _TIME.fullmatch(words[0]) else ""
    if action == "subscribe" and not view:
        raise BadRequest(usage.NO_VIEW)
    if action != "subscribe" and words:
        raise BadRequest(usage.EXTRA_WORD.format(word=words[0]))
    for word in words:
        if not (option := _option(word)):
            raise BadRequest(_not_an_option(word))
        if "days" in option and "days" in options:
            option["days"] = tuple(day for day in DAYS if day in option["days"] + options["days"])
        options |= option
    return DigestRequest(action, view, component, **options)


def _split_component(text: str) -> tuple[str, list[str]]:
    """Component names hold spaces, so an unquoted one runs up to the options that end the line."""
    if not (found := _COMPONENT.search(text)):
        return "", text.split()
    name, after = (found[3] or "").split(), text[found.end() :].split()
    while len(name) > 1 and _option(name[-1]):
        after.insert(0, name.pop())
    if not (component := found[1] or found[2] or " ".join(name)):
        raise BadRequest(usage.NO_COMPONENT)
    return component, text[: found.start()].split() + after


def _option(word: str) -> dict[str, Any] | None:
    word = word.lower().strip(",")
    if time := _TIME.fullmatch(word):
        return {"time": _clock_time(time)}
    if word in ("weekdays", "daily"):
        return {"days": DAYS[:5] if word == "weekdays" else DAYS}
    if word == "quiet":
        return {"quiet": True}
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
    if guess := get_close_matches(word.lower(), ["weekdays", "quiet", "daily"], n=1, cutoff=0.75):
        return usage.NOT_AN_OPTION.format(word=word) + usage.did_you_mean(guess)
    return usage.NOT_A_ZONE.format(word=word) + (usage.did_you_mean(nearest_zones(word)) or usage.ZONE_EXAMPLE)
