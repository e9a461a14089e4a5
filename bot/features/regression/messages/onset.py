"""When the failures began, and the PRs that entered the product then."""

from collections.abc import Sequence

from bot.features.regression.analysis.onset import Onset, PayloadChanges, last_good, pull_name, rank_suspects
from bot.features.regression.analysis.signals import DAY
from bot.features.regression.messages.numbers import day
from bot.formats.links import PullLink, parse_link
from bot.model.evidence import Link
from bot.model.report import Finding
from bot.text.wording import clip, counted

MOST_SUSPECTS = 5


def onset_sentence(onset: Onset, changes: PayloadChanges | None) -> str:
    began = day(onset.first_bad.started)
    if not onset.good:
        return f"It was already failing on {began}, the earliest run looked at."
    payload = f", in payload {changes.payloads[-1]}" if changes else ""
    good = last_good(onset, changes).started
    when = "earlier that day" if good // DAY == onset.first_bad.started // DAY else f"on {day(good)}"
    return f"First bad run on {began}{payload}; last good run {when}."


def onset_finding(onset: Onset, changes: PayloadChanges | None) -> Finding:
    links = [Link("first bad run", onset.first_bad.url)]
    data: dict[str, object] = {"first_bad_run": onset.first_bad.id, "last_good_run": None}
    details = []
    if onset.good:
        good = last_good(onset, changes)
        links.append(Link("last good run", good.url))
        data["last_good_run"] = good.id
        lucky = onset.lucky_passes
        earliest = onset.good[min(lucky, len(onset.good) - 1)].started
        if lucky and earliest // DAY != good.started // DAY:
            when = f"as early as {day(earliest)}" if lucky < len(onset.good) else f"before {day(earliest)}"
            details.append(f"It does not fail every time, so a few passes prove little: it may have begun {when}.")
    if changes:
        data |= {"payloads": list(changes.payloads), "good_payload": changes.good_payload}
    summary = "The runs to compare:" if onset.good else "The earliest failure seen:"
    return Finding("regression-onset", summary, (), data, tuple(details), tuple(link for link in links if link.url))


def suspects_finding(changes: PayloadChanges, about: Sequence[str]) -> Finding:
    ranked, close = rank_suspects(changes, about)
    read = len(changes.payloads) - changes.skipped
    several = f"{'last ' * bool(changes.skipped)}{read} payloads" if read > 1 else "payload"
    span = f"the {several} after {changes.good_payload}"
    if not ranked:
        summary = f"Sippy lists no PR in {span}. The cause may be earlier, or in the job's configuration or the cloud."
        return Finding("regression-suspects", summary, data={"pulls": []})
    shown = ranked[:MOST_SUSPECTS]
    order = " Those that share a word with the test or its error come first."
    details = [f"{pull_name(pull)} {clip(pull.description, 110)}".strip() for pull in shown]
    return Finding(
        "regression-suspects",
        f"Suspects, not proof: {counted(len(ranked), 'PR')} entered {span}.{order if 0 < close < len(ranked) else ''}",
        data={"pulls": [pull.url for pull in ranked]},
        details=(*details, *([f"and {len(ranked) - len(shown):,} more"] if ranked[len(shown) :] else [])),
        links=tuple(Link(pull_name(pull), pull.url) for pull in shown if isinstance(parse_link(pull.url), PullLink)),
    )
