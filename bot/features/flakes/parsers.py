"""Parses what follows `flakes`: whose runs, and of how many days."""

import re

from msgspec.structs import replace

from bot.features.flakes.records import FlakesRequest
from bot.formats.links import JobLink, RunLink, parse_repository, parse_target
from bot.model.errors import BadRequest

USUAL_DAYS, MOST_DAYS = 7, 90
LONGEST_NAME = 1000

NOT_A_NAME = "Give one repository, job or component, as in: flakes kubevirt/kubevirt 14d."
NOT_DAYS = f"Give from 1 to {MOST_DAYS} days, as in 14d."

_DAYS = re.compile(
    r"(?:^| )(?:(?:in|for|over) )?(?:the )?(?:(?:last|past|this) )?"
    r"(?:(?P<count>[0-9]{1,9}) ?(?P<unit>d|days?|w|weeks?)|(?P<one>today|week|month))$",
    re.IGNORECASE,
)
_LENGTHS = {"today": 1, "week": 7, "month": 30}
_NAMED = re.compile(r"(?:(?:in|of|for) )?(?:(?P<kind>repo|job|component) ?[=:] ?)?(?P<name>.*)", re.IGNORECASE)
_NAME = re.compile(r"[\w ./*()&+,-]{0,253}")


def parse_flakes(text: str) -> FlakesRequest:
    """A job may be given by its link, or by one of its runs'."""
    if len(text) > LONGEST_NAME:
        raise BadRequest(NOT_A_NAME)
    text, days = " ".join(text.split()).rstrip("?!"), USUAL_DAYS
    if period := _DAYS.search(text):
        weeks = (period["unit"] or "").lower().startswith("w")
        days = _LENGTHS[period["one"].lower()] if period["one"] else int(period["count"]) * (7 if weeks else 1)
        text = text[: period.start()]
    if not 1 <= days <= MOST_DAYS:
        raise BadRequest(NOT_DAYS)
    named = _NAMED.fullmatch(text)
    assert named
    name = named["name"].strip("\"'`“”‘’<>[] ").rstrip(".,")
    if isinstance(link := parse_target(name), JobLink | RunLink) and link.job:
        return FlakesRequest(link.job, days, "job")
    if "github.com/" in name.lower() and (repo := parse_repository(name)):
        return FlakesRequest(repo, days, "repo")
    if not _NAME.fullmatch(name):
        raise BadRequest(NOT_A_NAME)
    request = FlakesRequest(name, days)
    return replace(request, kind=named["kind"].lower()) if named["kind"] and name else request
