"""Since when: the first bad run, the last good one, and the PRs between their payloads."""

import re
from collections.abc import Sequence
from math import ceil, log

from msgspec import Struct

from bot.features.regression.analysis.assessment import Assessment, day
from bot.features.regression.analysis.change_point import first_bad
from bot.features.regression.analysis.decision import tally
from bot.features.regression.analysis.statistics import clean_runs_needed
from bot.formats.links import PullLink, parse_link
from bot.formats.readiness import PayloadPull, RunResult
from bot.model.evidence import Link
from bot.model.report import Finding
from bot.text.wording import clip, counted

MOST_SUSPECTS = 5
# Words that most repositories, components and test names have in common.
_COMMON_WORDS = re.compile("openshift|cluster|operator|should|suite|conformance|parallel|serial|test|tests|sig|the|and")


class Onset(Struct, frozen=True):
    """`good` are the passes before `first_bad`, newest first. `rate` is the failure rate from then on."""

    first_bad: RunResult
    good: tuple[RunResult, ...]
    rate: float

    @property
    def is_bounded(self) -> bool:
        """Whether enough runs passed before it to show that the failures had not begun earlier."""
        return len(self.good) >= clean_runs_needed(self.rate)


class Changes(Struct, frozen=True):
    """What entered the product after the payload of `last_good`, up to that of the first bad run.

    `payloads` ends with the first bad one. `skipped` counts the earliest of them, whose PRs were not fetched.
    """

    last_good: RunResult
    good_payload: str
    payloads: tuple[str, ...]
    pulls: tuple[PayloadPull, ...]
    skipped: int = 0


def find_onset(assessment: Assessment, runs: Sequence[RunResult]) -> Onset | None:
    """`runs` are oldest first. Passes after the last failure are left out, since a fix may explain them."""
    failed = [bool(tally(run.counts, assessment.rules).failed) for run in runs]
    if not any(failed):
        return None
    end = len(failed) - failed[::-1].index(True)
    start = first_bad(failed[:end], assessment.before)
    good = tuple(runs[index] for index in reversed(range(start)) if not failed[index])
    # The stretch begins and ends with a failure by construction, so one of them is not counted.
    rate = (sum(failed[start:end]) - 1) / (end - start - 1) if end - start > 1 else assessment.now.rate
    return Onset(runs[start], good, rate or 1 / len(runs))


def suspects(changes: Changes, about: str) -> tuple[list[PayloadPull], int]:
    """The PRs, and how many at the front share a word with `about`: the test, its component and its error."""
    wanted = _words(about)

    def closeness(pull: PayloadPull) -> int:
        return 2 * len(wanted & _words(f"{pull.name} {_name(pull)}")) + len(wanted & _words(pull.description)) // 2

    ranked = sorted({pull.url: pull for pull in changes.pulls}.values(), key=lambda pull: (-closeness(pull), pull.url))
    return ranked, sum(closeness(pull) > 0 for pull in ranked)


def onset_sentence(onset: Onset, changes: Changes | None) -> str:
    began = day(onset.first_bad.started)
    if not onset.good:
        return f"It was already failing on {began}, the earliest run looked at."
    payload = f", in payload {changes.payloads[-1]}" if changes else ""
    good = day(_last_good(onset, changes).started)
    return f"First bad run on {began}{payload}; last good run {'earlier that day' if good == began else f'on {good}'}."


def onset_finding(onset: Onset, changes: Changes | None) -> Finding:
    links = [Link("first bad run", onset.first_bad.url)]
    data: dict[str, object] = {"first_bad_run": onset.first_bad.id, "last_good_run": None}
    details = []
    if onset.good:
        good = _last_good(onset, changes)
        links.append(Link("last good run", good.url))
        data["last_good_run"] = good.id
        # One time in five, this many runs in a row pass although the fault is already there.
        lucky = ceil(log(0.2) / log(1 - onset.rate)) if onset.rate < 0.8 else 0
        earliest = onset.good[min(lucky, len(onset.good) - 1)].started
        if lucky and day(earliest) != day(good.started):
            when = f"as early as {day(earliest)}" if lucky < len(onset.good) else f"before {day(earliest)}"
            details.append(f"It does not fail every time, so a few passes prove little: it may have begun {when}.")
    if changes:
        data |= {"payloads": list(changes.payloads), "good_payload": changes.good_payload}
    links = [link for link in links if link.url]
    summary = "The runs to compare:" if onset.good else "The earliest failure seen:"
    return Finding("regression-onset", summary, (), data, tuple(details), tuple(links))


def suspects_finding(changes: Changes, about: str) -> Finding:
    ranked, close = suspects(changes, about)
    read = len(changes.payloads) - changes.skipped
    several = f"{'last ' * bool(changes.skipped)}{read} payloads" if read > 1 else "payload"
    span = f"the {several} after {changes.good_payload}"
    if not ranked:
        summary = f"Sippy lists no PR in {span}. The cause may be earlier, or in the job's configuration or the cloud."
        return Finding("regression-suspects", summary, data={"pulls": []})
    shown = ranked[:MOST_SUSPECTS]
    order = " Those that share a word with the test or its error come first."
    details = [f"{_name(pull)} {clip(pull.description, 110)}".strip() for pull in shown]
    return Finding(
        "regression-suspects",
        f"Suspects, not proof: {counted(len(ranked), 'PR')} entered {span}.{order if 0 < close < len(ranked) else ''}",
        data={"pulls": [pull.url for pull in ranked]},
        details=(*details, *([f"and {len(ranked) - len(shown):,} more"] if ranked[len(shown) :] else [])),
        links=tuple(Link(_name(pull), pull.url) for pull in shown if isinstance(parse_link(pull.url), PullLink)),
    )


def _last_good(onset: Onset, changes: Changes | None) -> RunResult:
    return changes.last_good if changes else onset.good[0]


def _name(pull: PayloadPull) -> str:
    link = parse_link(pull.url)
    return f"{link.repo}#{link.number}" if isinstance(link, PullLink) else pull.name


def _words(text: str) -> set[str]:
    return {word for word in re.findall("[a-z]{3,}", text.lower()) if not _COMMON_WORDS.fullmatch(word)}
