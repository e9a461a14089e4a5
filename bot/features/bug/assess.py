"""Gathers what a bug links to, and works out where it stands and what is news."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.failures.key import failure_key, same_failure
from bot.features.bug.analysis.standing import better_home, is_trend_news, settled_state, supported_labels
from bot.features.bug.analysis.subject import failure_meant, is_quoted, subject_of
from bot.features.bug.analysis.trend import trend_of
from bot.features.bug.fetch_fix import find_fix
from bot.features.bug.fetch_runs import read_linked_runs
from bot.features.bug.fetch_trend import FoundRuns, find_runs
from bot.features.bug.messages import problems
from bot.features.bug.messages.report import bug_report
from bot.features.bug.parsers.mentions import BugMentions, read_mentions
from bot.features.bug.parsers.signs import URL, is_catch_all
from bot.features.bug.records import HAS_THE_LINE, BugSubject, LinkedRun
from bot.formats.links import JobLink, RunLink, find_links
from bot.index.known.matching import is_same_report
from bot.index.known.recall import recall_known, tied_to
from bot.index.known.records import KnownBug, Occurrence, Recalled, SeenFailure
from bot.model.bug import BugFields, BugFix, BugStanding, News
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.errors import Unavailable, Unread, Unreadable
from bot.model.failure import Failure
from bot.model.report import Report
from bot.runs.text import diagnose_text
from bot.text.wording import clip

# A run that failed like this says little about the bug that links to it.
_INCIDENTAL = ("infrastructure", "timeout", "aborted")
_NO_FAILURE = ("passed", "running", "aborted", "unknown")
# These come from lining up the times and counts in quoted logs, which their reader would have to do by hand.
_COMPUTED = ("duplicate-intervals", "pod-overlap", "lease-outage", "lease-lost")


@dataclass(frozen=True)
class BugCase:
    """A bug with what was read before any verdict: its `quoted` failure, the runs that it links to, and its fix."""

    question: Question
    fields: BugFields
    mentions: BugMentions
    quoted: Diagnosis | None
    linked: list[LinkedRun]
    unreadable: dict[RunLink, Unreadable]
    fix: BugFix | None
    unread: list[Unread]
    is_fix_unread: bool = False

    @property
    def key(self) -> str:
        return self.question.subject.title if self.question.subject else ""

    @property
    def live_at(self) -> float:
        return self.fix.live_at if self.fix else 0

    @property
    def quoted_failure(self) -> Failure | None:
        return self.quoted.cause.failure if self.quoted and self.quoted.cause.failure.error else None

    @property
    def tests(self) -> list[str]:
        return [test for test in self.mentions.tests if not is_catch_all(test)]

    @property
    def text_to_follow(self) -> str:
        """Without the links of runs whose verdict would be about something else."""
        leading = {one.link.id for one in self.linked if one.leads}

        def is_kept(url: str) -> bool:
            return all(link.id in leading for link in find_links(url) if isinstance(link, RunLink))

        return URL.sub(lambda url: url[0] if is_kept(url[0]) else "", self.question.text)

    def is_meant(self, report: Report) -> bool:
        """Whether a report's verdict is about this bug, and not about its prose or something that it only mentions."""
        failures = report.diagnosis.failures if report.diagnosis else ()
        if report.payload:
            return bool(failures) and failure_meant(self.mentions, self.quoted_failure, failures, {}) == failures[0]
        if report.regression_state or is_looked_up(report, self) or not (failures and failures[0].error):
            return True
        return self.quoted_failure is not None and failures[0].error == self.quoted_failure.error


def open_case(question: Question, sources: Sources) -> BugCase:
    fields, mentions = question.bug or BugFields(), read_mentions(question.text, sources.policy.prows)
    try:
        diagnosed = diagnose_text(mentions.output, sources.policy) if mentions.output else None
    except Unreadable:  # a scrap of JUnit
        diagnosed = None
    quoted = diagnosed.found.diagnosis if diagnosed and diagnosed.found.has_failed else None
    linked, unreadable = read_linked_runs(mentions, quoted.cause.failure if quoted else None, sources)
    jobs = [link.job for link in mentions.jobs] + [link.job for link in mentions.runs]
    in_payloads = not jobs or not all(job.startswith(("pull-", "branch-", "rehearse-")) for job in jobs)
    try:
        fix, unread = find_fix(fields, question.fixed_at, in_payloads, sources)
    except Unavailable as error:
        unread = [Unread.because(problems.FIX, error)]
        return BugCase(question, fields, mentions, quoted, linked, unreadable, None, unread, is_fix_unread=True)
    return BugCase(question, fields, mentions, quoted, linked, unreadable, fix, unread)


def is_looked_up(report: Report, case: BugCase) -> bool:
    """Whether the verdict comes from a run, a payload or an attached file, and not from the bug's text."""
    files = {clip(attachment.name, 80) for attachment in case.question.attachments}
    is_in_file = any(line.source in files for line in report.verdict.evidence)
    return report.subject.kind in ("run", "payload") or (bool(files) and (is_in_file or report.subject.kind == "file"))


def conclude(case: BugCase, found: Report, sources: Sources) -> Report:
    """`found` is the report on the bug's regression, run, payload or text."""
    fields, mentions, now = case.fields, case.mentions, time.time()
    subject = _subject(case, found, tied_to((case.key, fields.clone_of), sources))
    # Sippy has the runs of a regression, or else nobody does.
    regression = found.standing if found.regression_state else None
    runs = FoundRuns(subject) if found.regression_state else find_runs(subject, fields, sources)
    failure = next(iter(runs.subject.failures), None)
    standing = replace(regression or BugStanding(state=found.regression_state), failure=failure)
    standing = replace(standing, fix=case.fix or standing.fix)
    news = _news_in(found, case)
    if case.is_fix_unread:
        standing = replace(standing, state="unread")
    elif runs.counted:
        state, trend = trend_of(runs.counted, fields.earlier.trend if fields.earlier else None, case.live_at, now)
        standing = replace(standing, state=settled_state(state, trend, case.fix, now), trend=trend)
        news += ["trend"] * is_trend_news(runs.counted, runs.subject, mentions)
    is_own_quote = failure is not None and is_quoted(failure, mentions.text, case.quoted_failure)
    is_sure = failure is not None and _is_sure(failure, case, runs)
    if other := _other_bug(case, found, runs.subject, sources) if is_sure else None:
        is_duplicate = is_same_report(other.issue.bug, fields.created)
        standing = replace(standing, duplicate_of=other.issue.bug.key if is_duplicate else standing.duplicate_of)
        news.append("duplicate" if is_duplicate else "recurrence")
    if home := better_home(failure, is_own_quote, mentions, fields):
        news.append("better-home")
    is_incidental = found.subject.kind == "run" and found.verdict.category in _INCIDENTAL and not is_own_quote
    standing = replace(
        standing,
        news=tuple(news),
        better_home=home.component if home else "",
        is_recognizable=is_sure and not is_incidental and not fields.restricted,
    )
    labels = list(supported_labels(runs.counted, runs.reruns)) if runs.counted else []
    linked = [one.failure is not None for one in case.linked]
    return bug_report(found, standing, fields, other, home, labels, [*case.unread, *runs.unread], linked)


def _subject(case: BugCase, found: Report, tied: SeenFailure | None) -> BugSubject:
    """What a person tied to the bug comes first, then what its runs show, and last what it quotes."""
    own = found.diagnosis.as_ranked if found.diagnosis else None
    is_read = own and own.confidence != "unknown" and (found.regression_state or is_looked_up(found, case))
    in_runs = next((one.failure for one in case.linked if one.failure and failure_key(one.failure)), None)
    earlier = case.fields.earlier.failure if case.fields.earlier else None
    # A regression's own runs outweigh the one that is quoted below its counts.
    quoted = None if found.regression_state and is_read and own and own.cause.failure.error else case.quoted_failure
    failures = [
        tied.failure if tied else None,
        own.cause.failure if own and is_read else None,
        in_runs,
        earlier,
        quoted,
    ]
    mentions = case.mentions
    if tied and tied.job and all(job.job != tied.job for job in mentions.jobs):
        mentions = replace(mentions, jobs=(JobLink(tied.job), *mentions.jobs))
    return subject_of(mentions, case.fields, failures, case.linked, list(case.unreadable))


def _news_in(found: Report, case: BugCase) -> list[News]:
    # A model's answer alone is no reason to comment.
    ranked = (found.diagnosis and found.diagnosis.second_reading) or found.verdict
    if found.regression_state:
        # Without Sippy, the bug's own counts or quoted logs must say something.
        says = found.regression_state != "unread" or ranked.confidence != "unknown" or found.context
        return ["regression"] if says else []
    if ranked.confidence == "unknown" or not found.diagnosis:
        return []
    if not is_looked_up(found, case):
        return ["cause"] if any(one.rule in _COMPUTED and one.in_headline for one in found.findings) else []
    failure = found.diagnosis.cause.failure
    is_said = not found.payload and is_quoted(failure, case.mentions.text, case.quoted_failure)
    return [] if is_said or (ranked.category in _NO_FAILURE and not failure.error) else ["cause"]


def _is_sure(failure: Failure, case: BugCase, runs: FoundRuns) -> bool:
    """Whether it is an error at all. The likeliest line of a quoted log may be any line, until a run fails for it."""
    is_only_quoted = case.quoted and case.quoted.confidence == "unknown" and same_failure(failure, case.quoted_failure)
    failed = runs.counted.failed if runs.counted and runs.counted.basis == "error" else ()
    is_seen = runs.subject.linked or any(one.run and one.run.identity != HAS_THE_LINE for one in failed)
    return not is_only_quoted or bool(is_seen)


def _other_bug(case: BugCase, found: Report, subject: BugSubject, sources: Sources) -> Recalled | None:
    """An earlier bug with this failure that the bug does not name already."""
    fields, (failure, *forms) = case.fields, subject.failures
    if fields.clone_of:
        return None
    own = found.diagnosis if found.diagnosis and found.diagnosis.cause.failure == failure else None
    diagnosis = replace(own or Diagnosis("unknown", Cause("", failure)), other_failures=tuple(forms))
    filed = KnownBug(case.key, created=fields.created, release=subject.release)
    recalled = recall_known(Occurrence(diagnosis, bug=filed), sources).found
    named = {*fields.linked, *case.mentions.bugs}
    return next((one for one in recalled if one.issue.bug.key not in named), None)
