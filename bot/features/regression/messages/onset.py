"""When the failures began."""

from bot.features.regression.analysis.onset import Onset, PayloadChanges, last_good
from bot.features.regression.messages.numbers import day
from bot.model.evidence import Link
from bot.model.report import Finding
from bot.statistics.shared_runs import DAY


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
    return Finding(
        "regression-onset", summary, (), data, tuple(details), tuple(link for link in links if link.url), topic="onset"
    )
