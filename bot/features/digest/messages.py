"""A digest as an outline: a root to read in thirty seconds, and an entry for each top cause."""

from datetime import UTC, date, datetime

from bot.features.digest.analysis.summary import Digest, Entry
from bot.features.regression.analysis.statistics import Tally
from bot.render.outline import Line, Paragraph, Span, bullet, line
from bot.text.wording import clip, counted, listed

MOST_OF_A_CHANGE = 3
MOST_TESTS = 3

CHANGES = {
    "new": "New",
    "worse": "Worse",
    "failing-again": "Failing again after a fix",
    "recovered": "Recovered",
    "unlisted": "No longer listed",
}
TIES = {"runs": "they fail in the same runs", "error": "they have the same error", "onset": "they began together"}


def digest_root(digest: Digest) -> Paragraph:
    title, notes = Span(digest.title, "bold", digest.url), [line(Span(note, "faint")) for note in digest.notes]
    if digest.since and not digest.changes:
        return [line(title, f": no change since {_day(digest.since)}. {_counts(digest)}"), *notes]
    if not digest.since:
        top = [bullet(_named(entry), f": {_passes(entry)}.") for entry in digest.entries[:MOST_OF_A_CHANGE]]
        heading = line(title, f" on {_day(digest.date)}, as a baseline")
        return [heading, line(_counts(digest, "Open")), *top, *notes]
    lines = [line(title, f" on {_day(digest.date)}: what changed since {_day(digest.since)}")]
    for change, label in CHANGES.items():
        entries = [entry for entry in digest.changes if entry.change == change]
        lines += [
            bullet(Span(f"{label}: ", "bold"), _named(entry), _news(entry)) for entry in entries[:MOST_OF_A_CHANGE]
        ]
        if rest := entries[MOST_OF_A_CHANGE:]:
            size = counted(sum(entry.regressions for entry in rest), "regression")
            lines.append(bullet(Span(f"{label}: ", "bold"), f"{counted(len(rest), 'more cause')}, with {size}."))
    return [*lines, line(_counts(digest)), *notes]


def digest_entry(entry: Entry) -> Paragraph:
    label = f"{CHANGES[entry.change]}: " if entry.change else ""
    lines = [line(Span(label + clip(entry.tests[0], 250), "bold", entry.url))]
    began = f" It began on {_day(datetime.fromtimestamp(entry.onset, UTC).date())}." if entry.onset else ""
    lines.append(line(f"It {_passes(entry)}.{began}"))
    if entry.error:
        lines.append(Line((Span(entry.error), Span("the common error", "faint")), "quote"))
    lines.append(line(" · ".join(filter(None, [listed(entry.variants, 4), entry.component]))))
    if entry.regressions > 1:
        lines.append(
            line(f"{entry.regressions} regressions are grouped here: {listed([TIES[t] for t in entry.joined_by])}.")
        )
        lines += [bullet(clip(test, 160)) for test in entry.tests[1 : 1 + MOST_TESTS]]
        if (more := len(entry.tests) - 1 - MOST_TESTS) > 0:
            lines.append(bullet(f"and {counted(more, 'more test')}"))
    return [*(item for item in lines if item.spans), _bugs(entry)]


def _bugs(entry: Entry) -> Line:
    if not entry.bugs:
        return line("No bug yet. ", Span("File one", url=entry.file_bug_url))
    spans = [
        span
        for bug in entry.bugs[:3]
        for span in (Span(", "), Span(bug.key, url=bug.url or None), Span(f" ({bug.status})" if bug.status else " "))
    ]
    return line("Bug: ", *spans[1:], ". Nothing has failed since its fix." if entry.fix_pending else "")


def _named(entry: Entry) -> Span:
    return Span(_short(entry), url=entry.url if len(entry.url or "") < 300 else None)


def _short(entry: Entry) -> str:
    """Tags such as [Suite:k8s] end most names and tell the reader nothing."""
    name = clip(entry.tests[0].partition(" [Suite:")[0], 100)
    others = f" and {counted(len(entry.tests) - 1, 'more test')}" if entry.tests[1:] else ""
    where = f" on {clip(listed(entry.variants, 2), 90)}" if entry.variants else ""
    return f"{name}{others}{where}"


def _news(entry: Entry) -> str:
    bug = f"{entry.bugs[0].key}" if entry.bugs else "no bug"
    match entry.change:
        case "recovered":
            return "." if entry.confirmed == entry.regressions else f" (the worst {entry.confirmed} were checked)."
        case "unlisted":
            return ". The bot could not confirm that it runs and passes."
        case "worse" if entry.sample and entry.rate_before is not None and not entry.added:
            return f": passes {1 - entry.sample.rate:.0%}, last reported as {1 - entry.rate_before:.0%} ({bug})."
        case "worse":
            return f": spread to {counted(entry.added, 'more regression')} ({bug})."
    return f": {_passes(entry, counts=False)} ({bug})."


def _passes(entry: Entry, counts: bool = True) -> str:
    def rate(tally: Tally) -> str:
        return f"{1 - tally.rate:.0%}" + (f" ({tally.total - tally.failed:,} of {tally.total:,})" if counts else "")

    before = f"down from {rate(entry.base)}" if entry.base and entry.base.total else "as a new test"
    return f"passes {rate(entry.sample or Tally(0, 0))}, {before}"


def _counts(digest: Digest, lead: str = "Still open") -> str:
    text = "Nothing is open."
    if digest.open:
        causes = f" from {counted(digest.causes, 'cause')}" if digest.causes < digest.open else ""
        days = digest.oldest_without_bug_days
        age = "" if days is None else f", the oldest for {counted(days, 'day') if days else 'under a day'}"
        unowned = f"{digest.without_bug} without a bug{age}" if digest.without_bug else "none without a bug"
        text = f"{lead}: {counted(digest.open, 'regression')}{causes}; {unowned}."
    return text + (f" Watching {digest.watching} with thin or fading evidence." if digest.watching else "")


def _day(day: date | str) -> str:
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return f"{day:%a} {day.day} {day:%b}"
