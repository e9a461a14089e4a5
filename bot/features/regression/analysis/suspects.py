"""Which of the PRs between a regression's last good payload and its first bad one may have caused it."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from bot.changes.matching import Change, ChangeMatch, FailureText
from bot.features.regression.analysis.failed_runs import RunFailure, error_groups
from bot.features.regression.analysis.onset import PayloadChanges
from bot.formats.links import PullLink, parse_link
from bot.formats.readiness import PayloadPull
from bot.model.failure import Failure

MOST_SUSPECTS = 3


class SuspectsGap(StrEnum):
    """Why the PRs that entered when the failures began are not known."""

    NO_ONSET = "no-onset"
    NO_GOOD_RUN = "no-good-run"
    NO_BAD_PAYLOAD = "no-bad-payload"
    NO_GOOD_PAYLOAD = "no-good-payload"
    PAYLOAD_NOT_LISTED = "payload-not-listed"
    PULLS_UNREAD = "pulls-unread"


class RegressionSuspects(Struct, frozen=True):
    """Either `gap` or `changes` is set. `matches` are the best few of the `candidates`, and `blamed` is the first.

    `unread` counts the candidates whose files could not be read. `pages` are Sippy's pages of the payloads, by tag.
    """

    gap: SuspectsGap | None = None
    changes: PayloadChanges | None = None
    candidates: tuple[str, ...] = ()
    matches: tuple[ChangeMatch, ...] = ()
    blamed: ChangeMatch | None = None
    unread: int = 0
    pages: dict[str, str] = {}


def candidates_among(pulls: Sequence[PayloadPull]) -> list[Change]:
    """Sippy lists a PR once for each image that it changed."""
    found: dict[str, Change] = {}
    for pull in pulls:
        if isinstance(link := parse_link(pull.url), PullLink):
            name = f"{link.org}/{link.repo}#{link.number}"
            images = (*(found[name].images if name in found else ()), *pull.name.replace(",", " ").split())
            found[name] = Change(name, pull.description, images)
    return list(found.values())


def failure_text_of(test: str, component: str, runs: Sequence[RunFailure], jobs: Sequence[str]) -> FailureText:
    """The commonest error, since the others may be the test's ordinary flakes."""
    group = next(iter(error_groups(runs)), ())
    failures = [run.failure for run in group] or [Failure(tests=(test,))]
    return FailureText(failures, "\n".join(run.text for run in group), jobs, component)
