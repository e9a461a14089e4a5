"""Checks a click on a Retest button against the PR as it is now."""

from collections.abc import Sequence

from bot.clients.repositories import Repositories
from bot.clients.sources import Sources
from bot.features.pull.analysis.clicks import also_rerun, change_since, replaced_runs
from bot.features.pull.analysis.jobs import failed_jobs
from bot.features.pull.fetch import read_jobs, read_state
from bot.features.pull.messages import errors
from bot.formats.links import PullLink
from bot.formats.rerun_commands import RETEST_REQUIRED, is_rerun
from bot.model.run import Pull, RetestOffer


def check_retest(pull: Pull, command: str, run_ids: Sequence[str], sources: Sources) -> str | None:
    """Why the command should not be posted now, or None if it may be. Raises if GitHub cannot be read."""
    if not is_rerun(command) or not run_ids:
        return errors.NOT_OFFERED
    offer, sources = RetestOffer(pull, command, tuple(run_ids)), sources.for_one_report()
    state = read_state(PullLink(pull.org, pull.repo, pull.number), Repositories.of(sources))
    if change := change_since(offer, state):
        return errors.PULL_CHANGES[change]
    jobs = failed_jobs(state)
    if replaced := replaced_runs(offer, jobs):
        return errors.already_rerun(len(replaced), len(run_ids))
    others = also_rerun(offer, jobs)
    if command == RETEST_REQUIRED:
        # Where Prow's comment does not say whether a job is required, its run does.
        unsure, _ = read_jobs([job for job in others if job.required is None], sources)
        others = also_rerun(offer, [*(job for job in others if job.required), *unsure])
    return errors.failed_since(others, command) if others else None
