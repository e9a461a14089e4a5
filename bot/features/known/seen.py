"""The failure that a report is about, with what a known issue or a bug report says of it."""

from msgspec.structs import replace

from bot.clients.access import run_origin
from bot.config.policy import Policy
from bot.failures.key import failure_key
from bot.features.known.messages import entries as messages
from bot.features.known.messages.filing import run_name
from bot.formats.links import IssueLink, PullLink, parse_link
from bot.index.known.matching import release_in
from bot.index.known.records import SeenFailure
from bot.messages.known import title_of
from bot.model.errors import BadRequest
from bot.model.evidence import Link
from bot.model.failure import Failure
from bot.model.privacy import UNKNOWN, Audience
from bot.model.report import Report

_NO_FAILURE = ("passed", "running", "aborted")
# In other reports, such as a PR's, the first failure does not explain the rest.
_ONE_CAUSE = ("run", "text", "file", "bug", "regression")


def own_bug(report: Report) -> str:
    """The key of the bug that the report is about, if it is about one."""
    return report.subject.title if report.subject.kind == "bug" else report.bug


def causes_in(report: Report) -> list[Failure]:
    """The different failures of a report that may have several causes, the leading one first."""
    if not report.diagnosis or report.subject.kind in _ONE_CAUSE:
        return []
    causes: dict[object, Failure] = {}
    for one in (*report.diagnosis.failures, *(diagnosis.cause.failure for diagnosis in report.linked)):
        if one.error or one.tests:
            causes.setdefault(failure_key(one) or one, one)
    return list(causes.values())


def failure_in_report(report: Report) -> SeenFailure:
    """Raises BadRequest if the report has no failure, or several causes."""
    if report.standing and report.standing.failure:
        return as_seen_failure(report.standing.failure, report)
    if not report.diagnosis or report.diagnosis.category in _NO_FAILURE:
        raise BadRequest(messages.NO_FAILURE)
    failure = report.diagnosis.cause.failure
    if len(causes := causes_in(report)) > 1:
        raise BadRequest(messages.several_causes(len(causes)))
    failure = next(iter(causes), failure)
    if not (failure.error or failure.tests):
        raise BadRequest(messages.NO_FAILURE)
    return as_seen_failure(failure, report)


def as_seen_failure(failure: Failure, report: Report) -> SeenFailure:
    subject, run, diagnosis = report.subject, report.run, report.diagnosis
    is_cause = diagnosis is not None and failure == diagnosis.cause.failure
    pull = run.pull.name if run and run.pull else ""
    if isinstance(link := parse_link(subject.url or ""), PullLink | IssueLink):
        pull = f"{link.org}/{link.repo}#{link.number}"
    return SeenFailure(
        failure,
        title_of(failure, report.cause if is_cause else ""),
        links=(Link(subject.title, subject.url),) if subject.url else (),
        evidence=report.verdict.evidence if is_cause else (),
        component=diagnosis.owner.component if diagnosis and is_cause else "",
        release=release_in(f"{run.job} {run.payload}" if run else failure.place.job),
        pull=pull,
        origins=report.origins,
        job=run.job if run else failure.place.job,
        is_ranked=True,
    )


def listed_failure(report: Report, position: int, policy: Policy) -> SeenFailure:
    """The cause of one finding. Its words are a run's, whatever was asked. Raises BadRequest if there is none."""
    finding = report.findings[position] if position < len(report.findings) else None
    if not (finding and (cause := finding.unfiled)):
        raise BadRequest(messages.NO_FAILURE)
    return SeenFailure(
        cause.failure,
        title_of(cause.failure, ""),
        links=(Link(run_name(cause.job, cause.pull), cause.url),),
        evidence=finding.evidence,
        component=cause.component,
        release=release_in(cause.job),
        pull=cause.pull,
        origins=(run_origin(cause.job, cause.pull, policy),),
        job=cause.job,
        is_ranked=True,
    )


def given_by(seen: SeenFailure, audience: Audience) -> SeenFailure:
    """Text of unknown origin that these readers have in front of them counts as their own words."""
    origins = (audience.own_words if origin == UNKNOWN else origin for origin in seen.origins)
    return replace(seen, origins=tuple(dict.fromkeys(origins)))
