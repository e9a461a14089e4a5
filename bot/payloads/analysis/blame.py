"""Whether a PR may be blamed for a cause, and what to do about it."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bot.changes.matching import Change, FailureText, match_changes, to_blame
from bot.failures.key import same_failure
from bot.formats.payload_names import tag_order
from bot.formats.releases import AddedPull
from bot.payloads.analysis.causes import is_outage, judges_other_runs
from bot.payloads.records import Basis, Blame, JobRun, MergedRevert, PayloadCause, PayloadTriage

MOST_SUSPECTS = 3
MOST_EXCERPTS = 4
MOST_JUDGED_TESTS = 5
# The usual conditions for accepting a payload by hand, when all of its failures are outages.
FORCE_ACCEPT_JOBS = 2
FORCE_ACCEPT_HOURS = 18

_REVERT = re.compile(r"\b(?:(?:un-?)?revert|re-?apply|re-?land)", re.IGNORECASE)


def needs_ranking(cause: PayloadCause) -> bool:
    return bool(cause.found and not is_outage(cause.found) and not _is_flake(cause) and cause.changes)


def failure_text(cause: PayloadCause) -> FailureText:
    found = [run.found for run in cause.runs if run.found]
    # An aggregate's own text is counts and links, and its later tests mostly lacked results.
    failures = [
        replace(one.failure, tests=one.failure.tests[:MOST_JUDGED_TESTS]) if one.tests.of_child_runs else one.failure
        for one in found
    ]
    texts = [run.text for run in cause.runs if run.found and not run.found.tests.of_child_runs]
    return FailureText(failures, "\n".join(texts[:MOST_EXCERPTS]), [run.name for run in cause.runs])


def with_blame(cause: PayloadCause, changes: Mapping[str, Change]) -> PayloadCause:
    """The cause with its suspects, and what can be said of them.

    `changes` has every PR of a cause that needs ranking.
    """
    if cause.found and is_outage(cause.found):
        return replace(cause, blame=Blame.OUTAGE)
    if _is_flake(cause):
        return replace(cause, blame=Blame.FLAKE)
    if cause.changes and not cause.changes.pulls:
        return replace(cause, blame=Blame.NO_PULLS)
    if not cause.changes or not cause.found:
        return replace(cause, blame=Blame.CANNOT_TELL)
    matches = match_changes(failure_text(cause), [changes[pull.name] for pull in cause.changes.pulls])
    blame = Blame.BLAMED if to_blame(matches) and _may_blame(cause) else Blame.SUSPECTS if matches else Blame.NO_MATCH
    return replace(cause, blame=blame, suspects=tuple(matches[:MOST_SUSPECTS]))


def with_revert(cause: PayloadCause, later: Mapping[str, Sequence[AddedPull]], tag: str) -> PayloadCause:
    """The cause with the revert of its blamed PR, if one has merged.

    `later` is what each payload from the first bad one on added, oldest first. A PR whose revert is already in `tag`,
    which still has the cause, is no longer blamed.
    """
    suspect, revert = cause.suspects[0].change, None
    for name, pulls in later.items():
        for pull in sorted(pulls, key=lambda pull: pull.number):
            if _undoes(pull, suspect.pull, suspect.title):
                revert = MergedRevert(pull.name, name)
            elif revert and (_undoes(pull, revert.pull, "") or _restores(pull, suspect)):
                revert = None
    outlived = revert and tag_order(revert.tag) <= tag_order(tag)
    return replace(cause, revert=revert, blame=Blame.SUSPECTS if outlived else cause.blame)


def run_to_repeat(cause: PayloadCause) -> JobRun | None:
    """The job to try a revert with: a plain one if there is one, since an aggregate costs ten runs."""
    runs = [run for run in cause.runs if run.periodic and (run.is_aggregate or not judges_other_runs(run.name))]
    return min(runs, key=lambda run: run.is_aggregate, default=None)


def force_accept_gaps(triage: PayloadTriage) -> list[str]:
    """The usual conditions that are not met: `other-causes`, `jobs` and `hours`."""
    hours = triage.stream.hours_since_accepted
    gaps = {
        "other-causes": any(cause.blame != Blame.OUTAGE for cause in triage.causes),
        "jobs": len(triage.payload.blocking_in("Failed")) > FORCE_ACCEPT_JOBS,
        "hours": hours is not None and hours < FORCE_ACCEPT_HOURS,
    }
    return [gap for gap, applies in gaps.items() if applies]


def _is_flake(cause: PayloadCause) -> bool:
    """Whether it is a test that failed in one job, and not in that job's other attempts that ran tests."""
    if not (found := cause.found) or not found.tests.names or len(cause.runs) > 1 or cause.informing:
        return False
    others = [other for other in cause.runs[0].other_attempts if other.diagnosis.category == "test"]
    repeats = any(found.tests.names[0] in one.tests.names or same_failure(one.failure, found.failure) for one in others)
    return bool(others) and not repeats


def _may_blame(cause: PayloadCause) -> bool:
    """Whether the cause is firm enough to name a PR for it.

    It takes a run's own specific error, which points into the product and had not come and gone before.
    """
    if not cause.found or not cause.onset or cause.basis != Basis.ERROR or not cause.key:
        return False
    return cause.found.diagnosis.category != "infrastructure" and not cause.onset.seen_before


def _undoes(pull: AddedPull, other: str, title: str) -> bool:
    """Whether one PR reverts the other.

    A revert's title has the number or the title of what it reverts, and says "revert" once more than that.
    """
    repo, _, number = other.partition("#")
    if pull.repo != repo or pull.number <= int(number):
        return False
    if title and title in pull.title:
        return [word.lower() for word in _REVERT.findall(pull.title.replace(title, ""))] == ["revert"]
    named = re.search(rf"(?i)\brevert\b[^\"#]{{0,40}}#{number}\b", pull.title)
    return bool(named and not _REVERT.search(pull.title[: named.start()]))


def _restores(pull: AddedPull, suspect: Change) -> bool:
    return pull.repo == suspect.repo and bool(suspect.title) and suspect.title in pull.title
