"""A digest subscription, as `[[digests]]` in the config file and `/triage digest subscribe` give it."""

import re
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from msgspec.structs import force_setattr

from bot.config.section import Section

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MOST_JOBS = 10


class Scope(Section, frozen=True):
    """What a digest covers: a Component Readiness view, perhaps only some components of it, some jobs, or a repo.

    Each of `components` takes its children, as `Networking` does `Networking / router`. `component` is that one alone.
    """

    view: str = ""
    jobs: tuple[str, ...] = ()
    component: str = ""
    components: tuple[str, ...] = ()
    repo: str = ""

    @property
    def named_components(self) -> tuple[str, ...]:
        return (self.component,) if self.component else self.components

    def covers(self, component: str) -> bool:
        if self.components:
            return any(name in self.components for name in with_parents(component))
        return self.component in ("", component)


class Subscription(Scope, frozen=True, kw_only=True):
    channel: str
    time: str = "09:00"
    zone: str = "UTC"
    days: tuple[Day, ...] = DAYS
    quiet: bool = False
    weekly: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[CGD][A-Z0-9]+", self.channel):
            raise ValueError("channel must be a channel's id, such as C0123456789, from its About tab")
        subjects = sum(map(bool, (self.view, self.jobs, self.repo)))
        if subjects != 1 or (self.named_components and not self.view) or len(self.jobs) > MOST_JOBS:
            raise ValueError(f"give either a view, with or without a component, or up to {MOST_JOBS} jobs, or a repo")
        if self.repo and not re.fullmatch(r"[\w-]{1,39}/[\w.-]{1,100}", self.repo, re.ASCII):
            raise ValueError('repo must be like "kubevirt/kubevirt"')
        force_setattr(self, "repo", self.repo.lower())
        if self.component and self.components:
            raise ValueError("give components or component, not both")
        if self.weekly and self.days == DAYS:
            force_setattr(self, "days", DAYS[:1])
        if self.weekly and len(self.days) != 1:
            raise ValueError('a weekly digest has one day, as in days = ["fri"]')
        if not re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", self.time):
            raise ValueError('time must be like "09:00"')
        if self.zone not in _zones().values():
            near = " or ".join(nearest_zones(self.zone))
            hint = f"Did you mean {near}" if near else "Write it like Europe/Prague"
            raise ValueError(f'"{self.zone}" is not a time zone. {hint}')

    def local(self, now: float) -> datetime:
        return datetime.fromtimestamp(now, ZoneInfo(self.zone))

    def local_date(self, now: float) -> str:
        return f"{self.local(now):%F}"

    def is_due(self, now: float) -> bool:
        """By the wall clock, so a time that a clock change skips has passed as soon as the clock has jumped."""
        local = self.local(now)
        return DAYS[local.weekday()] in self.days and f"{local:%H:%M}" >= self.time


def with_parents(component: str) -> list[str]:
    """`Networking` and `Networking / router`, for the latter."""
    parts = component.split(" / ")
    return [" / ".join(parts[: count + 1]) for count in range(len(parts))]


def squeezed(name: str) -> str:
    """Equal for names that differ only in case and spaces."""
    return "".join(name.lower().split())


def split_names(text: str) -> tuple[str, ...]:
    return tuple(name for part in text.split(",") if (name := part.strip().strip("\"'`")))


def find_zone(word: str) -> str | None:
    """By its name or its city, in any letter case."""
    return _zones().get(word.lower())


def nearest_zones(word: str) -> list[str]:
    near = [_zones()[name] for name in get_close_matches(word.lower(), _zones(), n=4, cutoff=0.7)]
    return list(dict.fromkeys(near))[:3]


@cache
def _zones() -> dict[str, str]:
    names = sorted(available_timezones(), key=lambda name: ("/" not in name, name))
    return {name.rpartition("/")[2].lower(): name for name in names} | {name.lower(): name for name in names}
