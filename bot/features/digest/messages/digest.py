"""Words a digest: the channel's message, an entry in its thread for each top cause, and the chart's labels."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from urllib.parse import urlencode

import msgspec
from msgspec.structs import replace

from bot.config.digests import Scope
from bot.failures.names import short_test_name
from bot.features.digest.analysis.regressions import Caveat
from bot.features.digest.analysis.summary import Digest, DigestEntry
from bot.features.digest.messages.problems import note
from bot.features.regression.analysis.statistics import Tally
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.text.masking import mask_all
from bot.text.wording import clip, counted, listed

MOST_OF_A_CHANGE = 3
MOST_TESTS = 3
TRIAGE_BUTTON = "Triage"
CHART_CAPTION = "The last two weeks"

CHANGES = {
    "new": "New",
    "worse": "Worse",
    "failing-again": "Failing again after a fix",
    "recovered": "Recovered",
    "unlisted": "No longer listed",
}
TIES = {"runs": "they fail in the same runs", "error": "they have the same error", "onset": "they began together"}


def title_of(scope: Scope) -> str:
    return " · ".join(filter(None, [scope.view or listed(scope.jobs, 1), scope.component]))


def worded(digest: Digest, scope: Scope, caveats: Sequence[Caveat], create_url: str) -> Digest:
    """The digest, masked, with its title, its notes and links that file bugs at Jira's `create_url`."""
    digest = replace(digest, title=title_of(scope), notes=tuple(map(note, caveats)))
    digest = msgspec.convert(mask_all(msgspec.to_builtins(digest)), Digest)
    entries = (e if e.bugs else replace(e, file_bug_url=_file_bug_url(e, create_url)) for e in digest.entries)
    return replace(digest, entries=tuple(entries))


def no_digest(scope: Scope, trouble: str) -> Paragraph:
    return [line(Span(title_of(scope), "bold"), f": no digest today, and this is not an all-clear. {trouble}")]


def chart_title(title: str) -> str:
    return f"{title}: regressions open or watched"


def chart_days(days: Sequence[date]) -> list[str]:
    return [f"{day.day}\n{day:%b}" if day == days[0] or day.day == 1 else str(day.day) for day in days]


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


def digest_entry(entry: DigestEntry) -> Paragraph:
    label = f"{CHANGES[entry.change]}: " if entry.change else ""
    lines = [line(Span(label + clip(entry.tests[0], 250), "bold", entry.url))]
    began = f" It began on {_day(datetime.fromtimestamp(entry.onset, UTC).date())}." if entry.onset else ""
    lines.append(line(f"It {_passes(entry)}.{began}"))
    if entry.error:
        lines.append(OutlineLine((Span(entry.error), Span("the common error", "faint")), "quote"))
    lines.append(line(" · ".join(filter(None, [listed(entry.variants, 4), entry.component]))))
    if entry.regressions > 1:
        lines.append(
            line(f"{entry.regressions} regressions are grouped here: {listed([TIES[t] for t in entry.joined_by])}.")
        )
        lines += [bullet(short_test_name(test, 160)) for test in entry.tests[1 : 1 + MOST_TESTS]]
        if (more := len(entry.tests) - 1 - MOST_TESTS) > 0:
            lines.append(bullet(f"and {counted(more, 'more test')}"))
    return [*(item for item in lines if item.spans), _bugs(entry)]


def _file_bug_url(entry: DigestEntry, create_url: str) -> str:
    test = clip(entry.tests[0], 300)
    fields = {
        "summary": f"Regression: {clip(test, 200)}",
        "description": f"This test has regressed:\n{{noformat}}{test.replace('{', '{ ')}{{noformat}}\n{entry.url}",
        "labels": "component-regression",
    }
    return f"{create_url}&{urlencode(fields)}"


def _bugs(entry: DigestEntry) -> OutlineLine:
    if not entry.bugs:
        return line("No bug yet. ", Span("File one", url=entry.file_bug_url))
    spans = [
        span
        for bug in entry.bugs[:3]
        for span in (Span(", "), Span(bug.key, url=bug.url or None), Span(f" ({bug.status})" if bug.status else " "))
    ]
    return line("Bug: ", *spans[1:], ". Nothing has failed since its fix." if entry.fix_pending else "")


def _named(entry: DigestEntry) -> Span:
    name = short_test_name(entry.tests[0], 100)
    others = f" and {counted(len(entry.tests) - 1, 'more test')}" if entry.tests[1:] else ""
    where = f" on {clip(listed(entry.variants, 2), 90)}" if entry.variants else ""
    return Span(f"{name}{others}{where}", url=entry.url if len(entry.url or "") < 300 else None)


def _news(entry: DigestEntry) -> str:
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


def _passes(entry: DigestEntry, counts: bool = True) -> str:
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
