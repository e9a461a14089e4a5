"""Answers one remark about a stored verdict, for Slack and Jira alike."""

from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.failures.key import failure_key
from bot.features.followup.analysis.intents import LONGEST_REMARK, Intent, intent_of, is_talk, near_miss
from bot.features.followup.fetch import read_sightings, read_surroundings
from bot.features.followup.messages import answers, notices
from bot.features.followup.records import diagnosis_of
from bot.features.paste.text import find_in_text
from bot.model.errors import Unreadable
from bot.model.report import Report
from bot.render.outline import Paragraph, line

# After this long, other runs and the PR may have moved on.
STALE_SECONDS = 3600

_FROM_THE_REPORT = {
    Intent.WHY: answers.why,
    Intent.MINE: answers.mine,
    Intent.WHOSE: answers.whose,
    Intent.RETEST: answers.retest,
}


def reply_to(remark: str, report: Report, age: float, sources: Sources, in_slack: bool) -> Paragraph:
    """`age` is the verdict's, in seconds. The caller deals with what needs more than words, such as looking again."""
    intent = intent_of(remark)
    if intent is None:
        understood = (*notices.QUESTIONS, "help", *(notices.ONLY_IN_SLACK if in_slack else ()))
        return notices.what_to_ask(near_miss(remark, understood), in_slack)
    if intent is Intent.MORE:
        return answers.more(report, read_surroundings(report, sources))
    if intent is Intent.SINCE:
        seen = read_sightings(report, sources)
        return answers.since(report, None if seen is None else [(one.at, one.job, one.url) for one in seen])
    if intent not in _FROM_THE_REPORT:
        return [line(notices.USE_SLACK)]
    is_stale = intent is Intent.RETEST and age > STALE_SECONDS and report.subject.kind != "text"
    return [*_FROM_THE_REPORT[intent](report), *(notices.age(age) if is_stale else [])]


def is_pasted(remark: str, policy: Policy) -> bool:
    """Whether it is a log, which gets a verdict of its own."""
    if len(remark) > LONGEST_REMARK:
        return True
    try:
        return not is_talk(remark) and find_in_text(remark, policy) is not None
    except Unreadable:  # a broken JUnit document
        return True


def is_same_verdict(earlier: Report, later: Report) -> bool:
    def gist(report: Report) -> object:
        diagnosis = diagnosis_of(report)
        failures = [failure_key(failure) or failure.tests for failure in diagnosis.failures]
        concluded = diagnosis.category, diagnosis.confidence, diagnosis.cause.kind, diagnosis.advice
        rules = {finding.rule for finding in report.findings} if report.subject.kind == "pull" else None
        return concluded, failures, rules, report.retest.command, report.regression_state

    return gist(earlier) == gist(later)
