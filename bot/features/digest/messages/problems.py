"""Words what is wrong with a digest's data: the notes under a digest, and the reasons for making none."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from bot.features.digest.analysis.regressions import Caveat
from bot.text.wording import clip, listed, sentence

NO_VIEWS = "Sippy lists no views at present."


def note(caveat: Caveat) -> str:
    return {
        "sippy-warning": f"Sippy warns: {caveat.detail}",
        "errors-unread": "Some error messages could not be read from Sippy.",
        "known-unread": "The known issues could not be read, so a cause may have a bug that is not shown.",
        "suspects-unread": "The search for suspect PRs could not be finished.",
        "job-unreadable": f"{caveat.job} could not be read. {caveat.detail}",
        "runs-unread": f"{caveat.job}: {caveat.source} went unread, as {sentence(caveat.detail)}",
        "too-few-runs": f"{caveat.job} has too few recent runs to judge.",
    }[caveat.kind]


def unknown_name(kind: str, wanted: str, near: Sequence[str], names: Collection[str]) -> str:
    hint = f"Did you mean {' or '.join(near)}?" if near else f"It has {listed(sorted(names), 6)}."
    return f'Sippy has no {kind} "{clip(wanted, 80)}". {hint}'


def idle_job(job: str, days: int) -> str:
    return f"{job} has no run in the last {days} days; give the job's full name, as Prow shows it."


def empty_report(view: str) -> str:
    return f"Sippy's report for {view} is empty."


def no_recent_runs(view: str) -> str:
    return f"Sippy has no recent runs for {view}."


def stale_report(view: str, generated: float) -> str:
    return f"Sippy's data for {view} is stale: it was made on {datetime.fromtimestamp(generated, UTC):%F at %H:%M} UTC."
