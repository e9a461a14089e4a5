"""Words a digest's thread: a cause in full, the watched regressions, the buttons and the answers to them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bot.failures.names import headline_names, short_test_name
from bot.features.digest.analysis.records import DigestEntry, DigestSuspect, WatchedTest
from bot.features.digest.messages.digest import CHANGES, cause_of, day_name, passes
from bot.messages.payload import short_pull
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.text.wording import clip, counted, listed

MOST_TESTS = 3
TRIAGE_BUTTON, MUTE_BUTTON, UNMUTE_BUTTON = "Triage", "Mute", "Unmute"
TOO_OLD = "That digest is too old for its buttons to work; use a newer one's."
NOT_OPEN = "That cause is no longer in this channel's digest, so there is nothing to mute."
TIES = {"runs": "they fail in the same runs", "error": "they have the same error", "onset": "they began together"}


def digest_entry(entry: DigestEntry, has_file_button: bool = False) -> Paragraph:
    label = f"{CHANGES[entry.change]}: " if entry.change else "Muted: " if entry.muted else ""
    lines = [line(Span(label + clip(entry.tests[0], 250), "bold", entry.url))]
    began = f" It began on {day_name(datetime.fromtimestamp(entry.onset, UTC).date())}." if entry.onset else ""
    lines.append(line(f"It {passes(entry.sample, entry.base)}.{began}"))
    if entry.error:
        lines.append(OutlineLine((Span(entry.error), Span("the common error", "faint")), "quote"))
    owner = f"owner: {entry.owner}" if entry.owner not in ("", entry.component) else ""
    lines.append(line(" · ".join(filter(None, [listed(entry.variants, 4), entry.component, owner]))))
    if entry.regressions > 1:
        ties = listed([TIES[tie] for tie in entry.joined_by])
        lines.append(line(f"{entry.regressions} regressions are grouped here: {ties}."))
        names = headline_names(entry.tests[: 1 + MOST_TESTS], 160)
        lines += [bullet(names[test]) for test in entry.tests[1 : 1 + MOST_TESTS]]
        if (more := len(entry.tests) - 1 - MOST_TESTS) > 0:
            lines.append(bullet(f"and {counted(more, 'more test')}"))
    lines += map(_suspect, entry.suspects)
    return [item for item in (*lines, _bugs(entry, has_file_button)) if item.spans]


def watched_list(watched: Sequence[WatchedTest]) -> Paragraph:
    names = headline_names((one.test for one in watched), 120)
    lines = [line(Span("Watching", "bold"))] if watched else []
    for one in watched:
        name = Span(names[one.test] + (f" on {clip(one.where, 90)}" if one.where else ""), url=one.url)
        if one.sample:
            lines.append(bullet(name, f": {passes(one.sample, one.base)}, which may be chance."))
        else:
            lines.append(bullet(name, ": off the list, but for too short a time to call it recovered."))
    return lines


def more_button(causes: int) -> str:
    return f"Show {counted(causes, 'other cause')}" if causes else "Show the watched"


def not_printed(causes: int) -> Paragraph:
    return [line(Span(f"--all prints the {counted(causes, 'other cause')}.", "faint"))] if causes else []


def rest_follows(shown: int, causes: int) -> Paragraph:
    return [line(f"That was {shown:,} of the {causes:,} open causes.")]


def short_title(entry: DigestEntry) -> str:
    return cause_of(entry) or f"{short_test_name(entry.tests[0])} fails"


def link_label(entry: DigestEntry) -> str:
    """How a bug report names the link to the regression."""
    return f"{clip(listed(entry.variants, 2), 90) or 'CI'}, where it {passes(entry.sample, entry.base)}"


def muted(entry: DigestEntry) -> Paragraph:
    until = ". It is named again when it gets worse, a fix lands or fails, or it recovers."
    return [line(Span("Muted: ", "bold"), short_title(entry), until)]


def unmuted(entry: DigestEntry) -> Paragraph:
    return [line(Span("No longer muted: ", "bold"), short_title(entry), ".")]


def _suspect(suspect: DigestSuspect) -> OutlineLine:
    pull = Span(short_pull(suspect.pull), url=suspect.url)
    return line("Probably " if suspect.blamed else "Suspect, not proof: ", pull, f": {suspect.reason}.")


def _bugs(entry: DigestEntry, has_file_button: bool) -> OutlineLine:
    if not entry.bugs and (bug := entry.similar_bug):
        return line("It may be ", Span(bug.key, url=bug.url or None), ", which has the same error.")
    if not entry.bugs:
        return line() if has_file_button else line("No bug yet. ", Span("File one", url=entry.file_bug_url))
    spans = [
        span
        for bug in entry.bugs[:3]
        for span in (Span(", "), Span(bug.key, url=bug.url or None), Span(f" ({bug.status})" if bug.status else " "))
    ]
    return line("Bug: ", *spans[1:], ". Nothing has failed since its fix." if entry.fix_pending else "")
