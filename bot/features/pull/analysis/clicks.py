"""Whether a rerun that the bot offered is still right when someone clicks its button."""

from collections.abc import Sequence
from enum import StrEnum, auto

from bot.features.pull.analysis.jobs import FailedJob
from bot.features.pull.analysis.state import PullState
from bot.formats.rerun_commands import RETEST, RETEST_REQUIRED
from bot.model.run import RetestOffer


class PullChange(StrEnum):
    MERGED = auto()
    CLOSED = auto()
    NEW_COMMIT = auto()
    CONFLICT = auto()


def change_since(offer: RetestOffer, state: PullState) -> PullChange | None:
    if state.pull.state != "open":
        return PullChange.MERGED if state.pull.merged else PullChange.CLOSED
    if state.pull.head_sha != offer.pull.sha:
        return PullChange.NEW_COMMIT
    return PullChange.CONFLICT if state.conflicted else None


def replaced_runs(offer: RetestOffer, jobs: Sequence[FailedJob]) -> set[str]:
    """The ids of the offer's runs that are no longer their job's result."""
    return set(offer.run_ids) - {job.run_id for job in jobs}


def also_rerun(offer: RetestOffer, jobs: Sequence[FailedJob]) -> list[FailedJob]:
    """The failed jobs outside the offer that its command may rerun."""
    others = [job for job in jobs if job.is_prow and job.run_id not in offer.run_ids]
    if offer.command == RETEST_REQUIRED:
        return [job for job in others if job.blocks]
    return others if offer.command == RETEST else []
