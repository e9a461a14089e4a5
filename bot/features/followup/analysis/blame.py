"""Whether a failure is the asker's."""

from typing import Literal

from bot.model.diagnosis import Diagnosis
from bot.runs.advice import RunReason

Blame = Literal["yes", "probably", "possibly", "probably-not", "no", "unknown"]

# What other runs show outweighs what the error's words suggest.
_BY_REASON: dict[str, Blame] = {
    RunReason.REPEATS_HERE: "probably",
    RunReason.RARELY_FAILS: "possibly",
    RunReason.FLAKY_OTHERWISE: "possibly",
    RunReason.OUTAGE_ENDED: "no",
    RunReason.BROKEN_FOR_EVERYONE: "no",
    RunReason.BROKEN_FOR_LONG: "no",
    RunReason.SEEN_ELSEWHERE: "probably-not",
    RunReason.BASE_BROKEN: "probably-not",
    RunReason.REPEATS_EVERYWHERE: "probably-not",
    RunReason.FAILS_EVERYWHERE: "probably-not",
    RunReason.KNOWN_FLAKE: "probably-not",
    RunReason.ONLY_CLEAN_UP: "probably-not",
    RunReason.MAY_PASS: "probably-not",
}


def blame_of(diagnosis: Diagnosis) -> Blame:
    if blame := _BY_REASON.get(diagnosis.advice.reason):
        return blame
    if diagnosis.owner.side == "change" or diagnosis.advice.action == "fix":
        return "yes" if diagnosis.confidence == "proven" else "probably"
    is_outside = diagnosis.owner.side in ("ci", "test") or diagnosis.category == "infrastructure"
    return "probably-not" if is_outside or diagnosis.advice.action in ("wait", "override") else "unknown"
