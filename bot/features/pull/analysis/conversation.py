"""A pasted PR or issue conversation: the state in which it ends, and what is still to do there."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.features.pull.analysis.bug_rules import plugin_faults
from bot.features.pull.analysis.lifecycle import IDLE, lifecycle_note, revival
from bot.features.pull.parsers.pasted_conversation import conversation_lines
from bot.features.pull.parsers.prow_commands import RERUNS, Command, command_on, slips_in
from bot.features.pull.parsers.prow_comments import bug_verdicts, retests_before_hold
from bot.model.report import Finding, Report, Suggestion, Verdict
from bot.text.wording import clip, counted

CATEGORY = "conversation"
MOST_NOTES = 3
# Anything larger is a log.
LONGEST = 2_000_000
MOST_LINES = 20_000

# Most pastes are logs, and this spares them the work on every line.
_SIGN = re.compile(
    r"/(?:lgtm|approve|hold|unhold|retest|jira refresh|lifecycle|remove-lifecycle)\b"
    r"|this pull request references|linked via external trackers|\[approvalnotifier\]"
)
_MERGED = re.compile(r"linked via external trackers have merged|\bmerged (?:commit \w{7,40}|\d{1,4} commits?) into ")
_MOVED = re.compile(r"([A-Z]{2,20}-\d{1,9})\b.{0,100}? has been moved to the (\w{1,20}) state")


class _Note(NamedTuple):
    """A note with a `step` is still open."""

    rule: str
    text: str
    step: str = ""
    suggestion: Suggestion | None = None


def analyze_conversation_text(text: str) -> Report | None:
    if len(text) > LONGEST or text.count("\n") > MOST_LINES or not _SIGN.search(text.lower()):
        return None
    lines = conversation_lines(text)
    commands = [(index, command) for index, line in enumerate(lines) if (command := command_on(line))]
    notes = [
        *_bugs(lines),
        *_hold(lines, commands),
        *_slips(lines, commands),
        *_approval(lines),
        *_lifecycle([command for _, command in commands]),
    ]
    merged = any(map(_MERGED.search, lines))
    if not notes and not merged:
        return None
    notes = [note for note in notes if not (merged and note.step)]
    still_open = [note for note in notes if note.step]
    if still_open:
        summary = " ".join(note.text for note in still_open[:2])
    else:
        summary = "The PR in this conversation has merged." if merged else "This conversation ends with nothing open."
    details = [note.text for note in notes if note.text not in summary]
    data = {"merged": merged, "open": [note.rule for note in still_open], "seen": [note.rule for note in notes]}
    steps = [note.step for note in still_open] or ([] if merged else ["Give its link to see its jobs and labels."])
    return Report(
        Verdict(CATEGORY, summary, confidence="likely"),
        findings=(Finding(CATEGORY, summary, data=data, details=tuple(details)),),
        suggestions=tuple(dict.fromkeys(note.suggestion for note in still_open if note.suggestion)),
        next_step=steps[0] if steps else "",
    )


def _bugs(lines: Sequence[str]) -> Iterator[_Note]:
    verdicts = list(bug_verdicts("\n".join(lines)))
    if not verdicts:
        return
    moved = dict(pair for line in lines if "has been moved" in line for pair in _MOVED.findall(line))
    # A retitled PR leaves its first bug behind, so only the one judged last is sure to count.
    last = verdicts[-1]
    if last.valid:
        was_invalid = any(verdict.key == last.key and not verdict.valid for verdict in verdicts)
        state = f", and was moved to {moved[last.key]}" if last.key in moved else ""
        yield _Note("bug-validity", f"{last.key} {'was invalid at first, then' if was_invalid else 'is'} valid{state}.")
        return
    faults = plugin_faults(last)
    why = f": {faults[0].reason}" if faults else ", for a reason that the paste leaves out"
    remedy = " ".join(fault.remedy for fault in faults) or "Correct what the plugin's comment lists."
    refresh = Suggestion("github", "/jira refresh", f"Once {last.key} is corrected.", "anyone")
    yield _Note("bug-validity", f"{last.key} is invalid{why}.", f"{remedy} Then comment /jira refresh.", refresh)


def _hold(lines: Sequence[str], commands: Sequence[tuple[int, Command]]) -> Iterator[_Note]:
    holds = [(index, command) for index, command in commands if command.name in ("hold", "hold-cancel")]
    if not holds:
        return
    index, last = holds[-1]
    if last.name == "hold-cancel":
        yield _Note("hold", "The hold was lifted.")
        return
    tries = retests_before_hold(" ".join(lines[index : index + 2]))
    why = f"after {counted(tries, 'automatic retest')}" if tries else clip(last.argument, 100)
    lift = Suggestion("github", "/hold cancel", "Once the reason for the hold is settled.", "whoever placed it")
    yield _Note("hold", f"The PR is on hold{f' ({why})' if why else ''}.", "Settle the reason for the hold.", lift)


def _slips(lines: Sequence[str], commands: Sequence[tuple[int, Command]]) -> Iterator[_Note]:
    found = [(index, slip) for index, line in enumerate(lines) if line.startswith("/") for slip in slips_in(line)]
    for index, slip in found[-MOST_NOTES:]:
        same = RERUNS if slip.meant.name in RERUNS else (slip.meant.name,)
        # Copying can join a command to the paragraph below it, so the paste alone does not prove a slip.
        text = f'"{clip(slip.typed, 50)}" has no effect as pasted, because {slip.why}'
        if any(later > index and command.name in same for later, command in commands):
            yield _Note("ineffective-command", f"{text}; it was given again later.")
        elif slip.meant.name == "lgtm":
            again = Suggestion("github", "/lgtm", "If they meant to give it.", "the reviewer who typed it")
            yield _Note("ineffective-command", f"{text}.", "If the label is missing, tell that reviewer.", again)
        else:
            yield _Note("ineffective-command", f"{text}.", "If Prow did not react, its author should type it again.")


def _approval(lines: Sequence[str]) -> Iterator[_Note]:
    notices = [line for line in lines if "[APPROVALNOTIFIER]" in line]
    if notices and "NOT APPROVED" in notices[-1]:
        approve = Suggestion("github", "/approve", "Theirs to give, after review.", "an approver in OWNERS")
        yield _Note("missing-labels", "The PR is not approved yet.", "Ask an approver in OWNERS to review it.", approve)


def _lifecycle(commands: Sequence[Command]) -> Iterator[_Note]:
    stage, closed = "", False
    for command in commands:
        if command.name == "lifecycle":
            stage = command.argument.lower()
        elif command.name == "remove-lifecycle" and command.argument.lower() == stage:
            stage = ""
        elif command.name in ("close", "reopen"):
            closed = command.name == "close"
    if closed:
        yield _Note("lifecycle", f"It was closed{' for inactivity' if stage == 'rotten' else ''}.")
    elif stage in IDLE:
        step = f"If it still matters, comment /remove-lifecycle {stage}."
        yield _Note("lifecycle", lifecycle_note(stage), step, revival(stage, "Nobody here has closed it."))
