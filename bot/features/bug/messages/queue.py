"""A component's queue of CI bugs."""

from collections.abc import Mapping, Sequence

from bot.features.bug.analysis.queue import QueuedBug
from bot.messages.bugs import GROUPS, in_brief
from bot.model.bug import QueueGroup
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import clip, counted, listed

MOST_IN_GROUP = 15
NOT_LOOKED_AT = "Not looked at yet"

Queue = Mapping[QueueGroup | None, Sequence[QueuedBug]]


def queue_report(components: Sequence[str], queue: Queue, unread: Sequence[Unread]) -> Report:
    subject, total = Subject("bugs", listed(components, 2)), sum(map(len, queue.values()))
    if not total:
        return Report(Verdict("passed", "No open, public bug here is about CI.", (), "proven"), subject=subject)
    counts = [
        f"{len(bugs):,} {'with ' * (group == 'untraced')}{_title(group).lower()}" for group, bugs in queue.items()
    ]
    summary = f"{counted(total, 'open CI bug')}: {', '.join(counts)}."
    failing, ready = queue.get("failing", ()), [one.bug.key for one in queue.get("verify", ())]
    steps = [f"Start with {failing[0].bug.key}."] if len(failing) == 1 else []
    return Report(
        Verdict("bugs" if failing else "recovered", summary, (), "likely"),
        findings=tuple(_group(group, bugs) for group, bugs in queue.items()),
        unread=tuple(unread),
        subject=subject,
        context=tuple(f"Start with the costliest, {_entry(one)}" for one in failing[:1] if failing[1:]),
        next_step=" ".join([*steps, *([f"Verify {listed(ready)}."] if ready else [])]),
    )


def _group(group: QueueGroup | None, bugs: Sequence[QueuedBug]) -> Finding:
    shown, rest = bugs[:MOST_IN_GROUP], [one.bug.key for one in bugs[MOST_IN_GROUP:]]
    details = (*map(_entry, shown), *([f"Also {listed(rest, 2 * MOST_IN_GROUP)}."] if rest else []))
    data = {"group": group or "not-looked-at", "bugs": [one.bug.key for one in bugs]}
    links = tuple(Link(one.bug.key, one.bug.url) for one in shown)
    return Finding("bug-group", _title(group), data=data, details=details, links=links)


def _title(group: QueueGroup | None) -> str:
    return GROUPS[group] if group else NOT_LOOKED_AT


def _entry(one: QueuedBug) -> str:
    named = f"{one.bug.key} ({one.bug.status}): {clip(one.bug.summary, 80)}"
    facts = in_brief(one.standing) if one.standing else ""
    return f"{named} · {facts}" if facts else named
