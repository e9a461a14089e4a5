"""The labels with which Prow winds down an idle issue or PR."""

from bot.model.report import Suggestion

# The days of further silence after which OpenShift's robot closes it.
IDLE = {"rotten": 30, "stale": 60}


def lifecycle_note(stage: str) -> str:
    return f"The thread is marked {stage}, and is closed after about {IDLE[stage]} idle days in that state."


def revival(stage: str, evidence: str) -> Suggestion:
    return Suggestion("github", f"/remove-lifecycle {stage}", f"{evidence} This keeps it open.", "anyone")
