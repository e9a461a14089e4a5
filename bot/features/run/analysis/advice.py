"""Advice that fits the kind of run: only a presubmit can be rerun by a comment."""

import re

from bot.features.run.analysis.cause import Cause
from bot.model.diagnosis import Action
from bot.model.report import Retest
from bot.model.run import Run
from bot.text.wording import sentence

_REASONS: dict[Action, str] = {
    "retest": "One rerun is worth it. If it fails the same way, it is not a flake.",
    "wait": "A rerun will probably fail until this is fixed outside the change.",
    "fix": "A rerun will fail the same way until the change is fixed.",
    "override": "The job is broken for everyone. An approver can override it.",
    "none": "",
}
_NOT_THE_CHANGE = "This does not come from the change, and a rerun will probably pass."
_NO_RERUN = {
    "periodic": "No comment reruns a periodic job.",
    "postsubmit": "No comment reruns a postsubmit job.",
    "batch": "Tide retries a failed batch by itself, so there is nothing to rerun.",
}
_NEXT_RUN = "See whether its next run fails the same way."
_FIRST_LOOKS = {
    "install": "Read the install log in the artifacts of {}.",
    "upgrade": "Read the ClusterVersion's conditions in the run's gathered artifacts.",
    "timeout": "Compare the log of {} with a passing run's, to see where the time went.",
    "infrastructure": "If its next run fails the same way, tell the owners of the service that failed.",
    "step": "Read the log of {} up from its end.",
    "test": "Look in the artifacts of {} for what it found.",
}
_OPTIONAL = "This job is optional and does not block the merge."


def advise(advice: Action, reason: str, run: Run | None, category: str = "", instead: str = "") -> Retest:
    """`reason` may be empty. It is for a presubmit, or for a failure whose kind of run is not known.

    `instead` takes the place of a rerun that no comment can start.
    """
    if run and run.type in _NO_RERUN and advice != "wait":
        step = "" if run.type == "batch" else f"{instead or _NEXT_RUN} "
        return Retest("none", None, step + _NO_RERUN[run.type] if advice == "retest" or not reason else reason)
    reason = reason or (_NOT_THE_CHANGE if (advice, category) == ("retest", "infrastructure") else _REASONS[advice])
    if run and run.optional and advice != "none" and _OPTIONAL not in reason:
        reason = f"{sentence(reason)} {_OPTIONAL}"
    return Retest(advice, _command(advice, run) if run else None, reason)


def first_look(cause: Cause, run: Run | None) -> str:
    """What to do where no comment can rerun the job."""
    step = f"step {run.failed_step.strip('[]')}" if run and run.failed_step else "the job"
    if cause.failed_tests and cause.category == "test":
        return "Ask for this job's history to tell a flake from a regression."
    quoted = " ".join(line.text for line in cause.evidence).lower()
    if cause.category == "install" and "bootstrap" in quoted:
        return f"Look for the bootstrap log bundle in the artifacts of {step}."
    if cause.category in ("install", "upgrade") and re.search("cluster ?operator", quoted):
        return "Read the quoted operator's pod logs in the run's gathered artifacts."
    return _FIRST_LOOKS.get(cause.category, "").format(step)


def _command(advice: Action, run: Run) -> str | None:
    if advice == "override" and run.context:
        return f'/override "{run.context}"' if " " in run.context else f"/override {run.context}"
    return run.rerun_command if advice == "retest" else None
