"""Words the state in which a pasted conversation ends."""

from typing import NamedTuple

from bot.features.pull.analysis.blockers import REFRESH
from bot.features.pull.analysis.conversation import (
    CATEGORY,
    BugNote,
    ConversationNote,
    Ending,
    HoldNote,
    LifecycleNote,
    MistypedNote,
    PastedConversation,
)
from bot.features.pull.messages.bugs import fault_reason, fault_remedy
from bot.features.pull.messages.commands import why_mistyped
from bot.features.pull.messages.lifecycle import lifecycle_note, revival
from bot.model.report import Finding, Report, Suggestion, Verdict
from bot.text.wording import clip, counted

MOST_IN_HEADLINE = 2

_MERGED = Finding(
    "conversation-merged",
    "The PR has merged since, so what is quoted may be fixed.",
    in_headline=True,
    topic="merged-since",
)


class _NoteText(NamedTuple):
    rule: str
    text: str
    step: str = ""
    suggestion: Suggestion | None = None


def conversation_report(conversation: PastedConversation) -> Report:
    notes, merged = conversation.notes, conversation.ending is Ending.MERGED
    texts = {note: _text(note) for note in notes}
    still_open = [note for note in notes if note.is_open]
    shown = still_open[:MOST_IN_HEADLINE]
    if shown:
        summary, step = " ".join(texts[note].text for note in shown), texts[shown[0]].step
    elif merged:
        summary, step = "The PR in this conversation has merged.", ""
    else:
        summary, step = "This conversation ends with nothing open.", "Give its link to see its jobs and labels."
    details = tuple(texts[note].text for note in notes if note not in shown)
    data = {
        "merged": merged,
        "open": [texts[note].rule for note in still_open],
        "seen": [texts[note].rule for note in notes],
    }
    return Report(
        Verdict(CATEGORY, summary, confidence=conversation.diagnosis.confidence),
        findings=(
            Finding(CATEGORY, summary, data=data, details=details, in_headline=True, topic="conversation"),
            *([_MERGED] if merged else []),
        ),
        suggestions=tuple(
            {text.suggestion.action: text.suggestion for text in texts.values() if text.suggestion}.values()
        ),
        next_step=step,
        diagnosis=conversation.diagnosis,
    )


def _text(note: ConversationNote) -> _NoteText:
    match note:
        case BugNote():
            return _bug(note)
        case HoldNote():
            return _hold(note)
        case MistypedNote():
            return _mistyped(note)
        case LifecycleNote(is_open=False):
            return _NoteText("lifecycle", f"It was closed{' for inactivity' if note.stage == 'rotten' else ''}.")
        case LifecycleNote(stage=stage):
            step = f"If it still matters, comment /remove-lifecycle {stage}."
            return _NoteText("lifecycle", lifecycle_note(stage), step, revival(stage, "Nobody here has closed it."))
    approve = Suggestion("github", "/approve", "Theirs to give, after review.", "an approver in OWNERS")
    step = "Ask an approver in OWNERS to review it."
    return _NoteText("missing-labels", "The PR is not approved yet.", step, approve)


def _bug(note: BugNote) -> _NoteText:
    if not note.is_open:
        was = "was invalid at first, then" if note.was_invalid else "is"
        moved = f", and was moved to {note.moved_to}" if note.moved_to else ""
        return _NoteText("bug-validity", f"{note.key} {was} valid{moved}.")
    why = f": {fault_reason(note.faults[0])}" if note.faults else ", for a reason that the paste leaves out"
    remedy = " ".join(map(fault_remedy, note.faults)) or "Correct what the plugin's comment lists."
    refresh = Suggestion("github", REFRESH, f"Once {note.key} is corrected.", "anyone")
    return _NoteText("bug-validity", f"{note.key} is invalid{why}.", f"{remedy} Then comment {REFRESH}.", refresh)


def _hold(note: HoldNote) -> _NoteText:
    if not note.is_open:
        return _NoteText("hold", "The hold was lifted.")
    tries = note.automatic_retests
    why = f"after {counted(tries, 'automatic retest')}" if tries else clip(note.said, 100)
    lift = Suggestion("github", "/hold cancel", "Once the reason for the hold is settled.", "whoever placed it")
    text = f"The PR is on hold{f' ({why})' if why else ''}."
    return _NoteText("hold", text, "Settle the reason for the hold.", lift)


def _mistyped(note: MistypedNote) -> _NoteText:
    # Copying can join a command to the paragraph below it, so the paste alone does not prove a mistake.
    text = f'"{clip(note.command.typed, 50)}" has no effect as pasted, because {why_mistyped(note.command)}'
    if not note.is_open:
        return _NoteText("ineffective-command", f"{text}; it was given again later.")
    if note.command.meant.name == "lgtm":
        again = Suggestion("github", "/lgtm", "If they meant to give it.", "the reviewer who typed it")
        return _NoteText("ineffective-command", f"{text}.", "If the label is missing, tell that reviewer.", again)
    return _NoteText("ineffective-command", f"{text}.", "If Prow did not react, its author should type it again.")
