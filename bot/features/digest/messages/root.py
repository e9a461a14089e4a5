"""Words the message that the channel sees: the release's health, what needs a person, the good news, and the counts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from bot.failures.names import headline_names
from bot.features.digest.analysis.records import Digest, DigestEntry, MovedBug, ReleaseHealth
from bot.features.digest.messages.digest import CHANGES, cause_of, day_name, passes
from bot.messages.payload import short_pull
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.text.wording import clip, counted, listed, sentence

MOST_OF_A_CHANGE = 3
LONGEST_NAME = 100
LONGEST_LINK = 300
MOST_BUGS = 4

_MOVED = {
    "failing": "Bugs now failing",
    "verify": "Bugs ready to verify",
    "duplicate": "Probably duplicate bugs",
    "misfiled": "Probably misfiled bugs",
    "gone-quiet": "Bugs gone quiet",
    "closed": "Bugs closed",
}


def digest_root(digest: Digest) -> Paragraph:
    title = Span(digest.title, "bold", digest.url)
    opening = [*_moved(digest.moved_bugs), *([_health(digest.health)] if digest.health else [])]
    notes = [line(Span(note, "faint")) for note in digest.notes]
    changes = {change: [entry for entry in digest.changes if entry.change == change] for change in CHANGES}
    top = digest.entries[:MOST_OF_A_CHANGE] if not digest.since else ()
    reminders = digest.reminders[:MOST_OF_A_CHANGE] if digest.since else []
    shown = [*top, *reminders, *(entry for entries in changes.values() for entry in entries[:MOST_OF_A_CHANGE])]
    names = headline_names((entry.tests[0] for entry in shown), LONGEST_NAME)
    bad = [one for c, all_ in changes.items() if all_ and all_[0].is_bad_news for one in _changed(c, all_, names)]
    good = [one for c, all_ in changes.items() if all_ and not all_[0].is_bad_news for one in _changed(c, all_, names)]
    waiting = [_reminder(entry, names) for entry in reminders]
    counts, today = _counts(digest, shown), f" on {day_name(digest.date)}"
    if not digest.since:
        causes = [bullet(*_named(e, names), f": {passes(e.sample, e.base)}.", *_facts(e)) for e in top]
        return [line(title, f"{today}, as a baseline"), *opening, line(counts), *causes, *good, *notes]
    if not digest.changes and not digest.week and not digest.moved_bugs:
        return [line(title, f": no change since {day_name(digest.since)}. {counts}"), *opening, *waiting, *notes]
    heading = line(title, f"{today}: {'the week' if digest.week else 'what changed'} since {day_name(digest.since)}")
    return [heading, *opening, *bad, *waiting, *good, line(counts), *notes]


def _moved(bugs: Sequence[MovedBug]) -> Iterator[OutlineLine]:
    for group, members in groupby(bugs, key=lambda bug: bug.group):
        first, *others = members
        keys = [span for bug in others[:MOST_BUGS] for span in (", ", Span(bug.key, url=bug.url))]
        more = f" and {len(others) - MOST_BUGS} more" if others[MOST_BUGS:] else ""
        named = Span(first.key, url=first.url), f" ({clip(first.summary, LONGEST_NAME)})"
        yield bullet(Span(f"{_MOVED[group]}: ", "bold"), *named, *keys, f"{more}.")


def _health(health: ReleaseHealth) -> OutlineLine:
    if health.unread:
        return line(Span(f"The state of {health.stream} is unknown: the release controller did not answer.", "faint"))
    stream, hours = Span(health.stream, url=health.url), health.hours_since_accepted
    age = "no accepted payload" if hours is None else f"last accepted payload {hours:.0f} h ago"
    if not health.blocked:
        return line(stream, f": {age}.")
    cause = sentence(health.blocked_by) or "The cause could not be read."
    return line(stream, " is ", Span("blocked", "bold"), f" ({age}): {cause}")


def _changed(change: str, entries: Sequence[DigestEntry], names: Mapping[str, str]) -> Iterator[OutlineLine]:
    label = Span(f"{CHANGES[change]}: ", "bold")
    for entry in entries[:MOST_OF_A_CHANGE]:
        facts = _facts(entry) or [f" {entry.bugs[0].key}." if entry.bugs else " No bug."]
        yield bullet(label, *_named(entry, names), _news(entry), *(facts if entry.is_bad_news else ()))
    if rest := entries[MOST_OF_A_CHANGE:]:
        size = counted(sum(entry.regressions for entry in rest), "regression")
        yield bullet(label, f"{counted(len(rest), 'more cause')}, with {size}.")


def _reminder(entry: DigestEntry, names: Mapping[str, str]) -> OutlineLine:
    name = Span(cause_of(entry) or names[entry.tests[0]], url=_link(entry))
    return bullet(Span(f"{_no_bug(entry)}: ", "bold"), name, f" ({entry.owner})." if entry.owner else ".")


def _named(entry: DigestEntry, names: Mapping[str, str]) -> list[Span]:
    """The cause if it is known, and then the test that noticed it."""
    others = f" and {counted(len(entry.tests) - 1, 'more test')}" if entry.tests[1:] else ""
    where = f" on {clip(listed(entry.variants, 2), 90)}" if entry.variants else ""
    test = Span(f"{names[entry.tests[0]]}{others}{where}", url=_link(entry))
    return [Span(cause, "code"), Span(" · "), test] if (cause := cause_of(entry)) else [test]


def _link(entry: DigestEntry) -> str | None:
    return entry.url if len(entry.url or "") < LONGEST_LINK else None


def _news(entry: DigestEntry) -> str:
    match entry.change:
        case "recovered":
            return "." if entry.confirmed == entry.regressions else f" (the worst {entry.confirmed} were checked)."
        case "came-and-went":
            return "."
        case "unlisted":
            return ". The bot could not confirm that it runs and passes."
        case "fix-landed":
            return f". Nothing has failed since{f' the fix for {entry.bugs[0].key}' if entry.bugs else ''}."
        case "worse" if entry.sample and entry.rate_before is not None and not entry.added:
            return f": passes {1 - entry.sample.rate:.0%}, last reported as {1 - entry.rate_before:.0%}."
        case "worse":
            return f": spread to {counted(entry.added, 'more regression')}."
    return f": {passes(entry.sample, entry.base, counts=False)}."


def _facts(entry: DigestEntry) -> list[Span | str]:
    """Its owner, its bug and its likeliest PR. An entry that the first release prepared has none of them."""
    if not entry.keys:
        return []
    facts: list[Span | str] = [f" Owner: {entry.owner}. " if entry.owner else " "]
    if bug := next(iter(entry.bugs), entry.similar_bug):
        facts += ["Bug: " if entry.bugs else f"{_no_bug(entry)}; it may be ", Span(bug.key, url=bug.url or None), "."]
    else:
        facts.append(f"{_no_bug(entry)}.")
    for suspect in entry.suspects[:1]:
        facts += [
            " Probably " if suspect.blamed else " Suspect: ",
            Span(short_pull(suspect.pull), url=suspect.url),
            ".",
        ]
    return facts


def _no_bug(entry: DigestEntry) -> str:
    return f"No bug for {counted(entry.open_days, 'day')}" if entry.open_days else "No bug yet"


def _counts(digest: Digest, shown: Sequence[DigestEntry]) -> str:
    """Leaves out what the lines about the `shown` entries say."""
    text = "Nothing is open."
    if digest.open:
        causes = f" from {counted(digest.causes, 'cause')}" if digest.causes < digest.open else ""
        muted = [entry for entry in digest.open_entries if entry.muted]
        told = sum(entry.regressions for entry in [*shown, *muted] if entry.keys and not entry.bugs)
        unfixed = (e for e in digest.open_entries if e.failed_fix and not e.muted and e not in shown)
        after_fix = list(dict.fromkeys(entry.bugs[0].key if entry.bugs else "a cause" for entry in unfixed))
        parts = [
            f"{'Still open' if digest.since else 'Open'}: {counted(digest.open, 'regression')}{causes}",
            _without_bug(digest) if told < digest.without_bug or not (told or after_fix) else "",
            f"{listed(after_fix)} still failing after a fix" if after_fix else "",
            f"{counted(len(muted), 'cause')} muted" if muted else "",
        ]
        text = "; ".join(filter(None, parts)) + "."
    if digest.watching:
        text += f" Watching {digest.watching} with thin or fading evidence."
    if week := digest.week:
        text += f" This week {counted(week.opened, 'regression')} opened and {week.closed:,} closed."
    return text


def _without_bug(digest: Digest) -> str:
    days = digest.oldest_without_bug_days
    age = "" if days is None else f", the oldest for {counted(days, 'day') if days else 'under a day'}"
    return f"{digest.without_bug} without a bug{age}" if digest.without_bug else "none without a bug"
