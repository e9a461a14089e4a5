"""What a Retest button would post, and whether that is still right when someone clicks it."""

from collections.abc import Sequence

from msgspec.structs import astuple

from bot.clients.sources import Sources
from bot.features.pull.analysis.jobs import failed_jobs
from bot.features.pull.fetch import for_one_report, read_facts, read_jobs
from bot.formats.links import PullLink
from bot.formats.rerun_commands import RETEST, RETEST_REQUIRED, is_rerun
from bot.model.report import Report
from bot.model.run import Pull
from bot.text.wording import listed


def retest_offer(report: Report) -> tuple[Pull, str, tuple[str, ...]] | None:
    """`report.offer` as a tuple."""
    return astuple(report.offer) if report.offer else None


def check_retest(pull: Pull, command: str, run_ids: Sequence[str], sources: Sources) -> str | None:
    """Why the command should not be posted now, or None if it may be. Raises if GitHub cannot be read."""
    if not is_rerun(command) or not run_ids:
        return "That is not a rerun that the bot offered."
    sources = for_one_report(sources)
    facts = read_facts(PullLink(pull.org, pull.repo, pull.number), sources)
    if facts.pull.state != "open":
        return f"The PR has {'merged' if facts.pull.merged else 'been closed'}, so its jobs cannot be rerun."
    if facts.pull.head_sha != pull.sha:
        return "The PR has a newer commit, which has its own runs; triage the PR again."
    if facts.conflicted:
        return "The PR now has a merge conflict, so no rerun can pass; rebase it."
    jobs = [job for job in failed_jobs(facts) if job.is_prow]
    if gone := set(run_ids) - {job.run_id for job in jobs}:
        which = "That job has" if len(run_ids) == 1 else f"{len(gone)} of those {len(run_ids)} jobs {_have(len(gone))}"
        return f"{which} been rerun or overridden since; triage the PR again."
    others = [job for job in jobs if job.run_id not in run_ids] if command in (RETEST, RETEST_REQUIRED) else []
    if command == RETEST_REQUIRED:
        unsure = read_jobs([job for job in others if job.required is None], sources)
        others = [job for job in others if job.required] + [job for job in unsure if job.blocks]
    if others:
        names = listed([job.name for job in others])
        return f"{names} {_have(len(others))} failed since, and {command} would rerun that too; triage the PR again."
    return None


def _have(number: int) -> str:
    return "has" if number == 1 else "have"
