"""The history of the known issues, and what a channel hears when its entry is changed."""

from collections.abc import Mapping, Sequence

from bot.index.known.records import KnownChange, KnownIssue
from bot.messages.known import day
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.text.wording import clip, counted, listed

UNDO_BUTTON = "Undo"
UNDO_ACTION = "undo_known"
MOST_NAMED = 3

NOTHING_TO_UNDO = "The known issues are already as they were before that change; see known history."


def no_such_change(name: str) -> str:
    return f"No recorded change has {name}; see known history." if name else "You have changed no known issue."


def how_to_undo(change: KnownChange) -> OutlineLine:
    return line(Span("To take this back: ", "faint"), Span(f"known undo {change.id}", "code"))


def undone(change: KnownChange) -> Paragraph:
    return [line(f"Undone. That {_what_changed(change)}"), how_to_undo(change)]


def notice(change: KnownChange, name: str) -> Paragraph:
    """It does not say where the change was made."""
    return [
        line(f"{name} {_what_changed(change)}"),
        line(Span("Whoever added a known issue is told when it is changed elsewhere.", "faint")),
    ]


def history(changes: Sequence[KnownChange], names: Mapping[str, str]) -> list[Paragraph]:
    """`names` has people's names by their Slack ids."""
    if not changes:
        return [[line("No change to the known issues is on record.")]]
    entries = [
        bullet(f"{day(one.at)} · {names.get(one.user, one.user)} {_what_changed(one)} ", Span(one.id, "code"))
        for one in changes
    ]
    heading = line(Span(f"The last {counted(len(changes), 'change')}", "bold"))
    return [[heading, *entries, line("To take one back: ", Span("known undo <id>", "code"))]]


def _what_changed(change: KnownChange) -> str:
    gone, made = _bugs(change.gone), _bugs(change.made)
    if change.action == "undo" and made:
        deed = f"restored known issue {made}{f' in place of {gone}' if gone else ''}"
    elif gone:
        deed = f"replaced known issue {gone} with {made}" if made else f"removed known issue {gone}"
    else:
        deed = f"{'confirmed' if change.action == 'confirm' else 'added'} known issue {made}"
    entries = (*change.gone, *change.made)
    if (count := len({one.key for one in entries})) > 1:
        return f"{deed}, for {count:,} failures."
    title = next((one.seen.title for one in entries if one.seen.title), "")
    return f'{deed}, for "{clip(title, 100)}".' if title else f"{deed}."


def _bugs(issues: Sequence[KnownIssue]) -> str:
    names = dict.fromkeys("(restricted)" if one.bug.hidden else one.bug.key for one in issues)
    return listed(list(names), MOST_NAMED) if names else ""
