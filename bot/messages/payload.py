"""One cause in words: what it is, when it began, and what can be said of the PRs."""

from bot.formats.payload_names import is_dated
from bot.messages.changes import reasons
from bot.messages.run.cause import cause_in_brief
from bot.messages.run.second_reading import CHOSEN
from bot.payloads.records import Basis, Blame, PayloadCause
from bot.runs.records import RunCause
from bot.text.wording import counted, listed


def short_tag(tag: str) -> str:
    """The part that tells a stream's payloads apart."""
    return tag[-12:] if is_dated(tag) else tag


def short_pull(pull: str) -> str:
    return pull.removeprefix("openshift/")


def cause_sentence(cause: PayloadCause, in_headline: bool = False) -> str:
    """What the cause is. The headline has words of its own for a line that a model chose."""
    if cause.found:
        return " ".join([cause_in_brief(cause.found), *[CHOSEN] * bool(cause.found.picked and not in_headline)])
    jobs = counted(len(cause.runs), "job")
    if cause.basis == Basis.NO_RESULT:
        return f"{jobs} could not judge {'its' if len(cause.runs) == 1 else 'their'} runs: too few passed or finished."
    if all(run.found and run.found.diagnosis.cause.kind == RunCause.ABORTED for run in cause.runs):
        return f"{jobs} {'was' if len(cause.runs) == 1 else 'were'} aborted."
    return f"Cannot tell why {jobs} failed: no failure could be read."


def onset_sentences(cause: PayloadCause, tag: str) -> str:
    if not (onset := cause.onset):
        return ""
    added = f"added {counted(len(cause.changes.pulls), 'PR')}" if cause.changes else ""
    added = "added no PR" if cause.changes and not cause.changes.pulls else added
    if not cause.found:
        return f"Last passed in {short_tag(onset.clear)}." if onset.clear else ""
    earliest = "this payload" if onset.earliest == tag else short_tag(onset.earliest)
    if not onset.clear:
        since = f"It goes back at least to {earliest}. " if onset.earliest != tag else ""
        return f"{since}No earlier payload that was read is clear of it, so its start is unknown."
    if len(onset.steps) > 1:
        text = f"Began after {short_tag(onset.clear)} and by {earliest}; those {len(onset.steps)} payloads"
        text += f" {added}." if added else " could not be told apart."
    else:
        text = f"{'New in' if onset.earliest == tag else 'Began in'} {earliest}{f', which {added}' if added else ''}."
    return f"{text} It also came and went in {short_tag(onset.seen_before)}." if onset.seen_before else text


def blame_sentences(cause: PayloadCause) -> str:
    match cause.blame:
        case Blame.BLAMED:
            first = cause.suspects[0]
            return f"Probably {short_pull(first.change.pull)}: {'; '.join(reasons(first)[:2])}."
        case Blame.SUSPECTS:
            return _closest(cause)
        case Blame.OUTAGE:
            return "No PR is to blame: this is an outage."
        case Blame.FLAKE:
            return "No PR is to blame: the test did not fail in the job's other attempts, so it is probably a flake."
        case Blame.NO_PULLS:
            return f"No PR is to blame{'' if cause.found else ': none was added since'}. {_other_changes(cause)}"
        case Blame.NO_MATCH if cause.basis == Basis.COUNTS:
            return "Cannot tell which PR: only the test's name is known, and it matches none."
        case Blame.NO_MATCH:
            return f"No PR matches the failure. {_other_changes(cause)}"
        case Blame.CANNOT_TELL if cause.found and cause.onset and cause.onset.clear:
            return "Cannot tell which PR: the changelog could not be read."
    return ""


def _other_changes(cause: PayloadCause) -> str:
    components = cause.changes.components if cause.changes else ()
    moved = [
        f"{one.name.replace('Red Hat Enterprise Linux CoreOS', 'RHCOS')} went from {one.before} to {one.version}"
        for one in components
    ]
    changed = f"{listed(moved)}." if moved else "RHCOS did not change."
    return f"{changed} CI steps may have changed: they are in no changelog."


def _closest(cause: PayloadCause) -> str:
    first = cause.suspects[0]
    pull = short_pull(first.change.pull)
    if cause.revert:
        return f"{pull} matches best, but the failure has outlived its revert, {short_pull(cause.revert.pull)}."
    if cause.basis == Basis.COUNTS:
        return f"Cannot tell which PR: only the test's name is known. The closest is {pull}."
    return f"Not enough evidence to blame a PR. The closest is {pull}: {reasons(first)[0]}."
