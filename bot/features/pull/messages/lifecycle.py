"""Words the labels with which Prow closes an idle issue or PR."""

from bot.formats.github import IDLE_DAYS
from bot.model.report import Suggestion


def lifecycle_note(stage: str) -> str:
    return f"The thread is marked {stage}, and is closed after about {IDLE_DAYS[stage]} idle days in that state."


def revival(stage: str, evidence: str) -> Suggestion:
    return Suggestion("github", f"/remove-lifecycle {stage}", f"{evidence} This keeps it open.", "anyone")
