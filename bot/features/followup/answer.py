"""Answers one remark about a stored verdict, for Slack and Jira alike."""

from bot.clients.sources import Sources
from bot.failures.key import failure_identity
from bot.features.followup.analysis.intents import Intent, intent_of, near_miss
from bot.features.followup.fetch import read_sightings, read_surroundings
from bot.features.followup.fetch_runs import read_attempts, read_tested_code
from bot.features.followup.messages import answers, facts, notices
from bot.features.followup.records import diagnosis_of
from bot.messages.bugs import closing_answer
from bot.model.report import Report
from bot.render.outline import Paragraph, line

# After this long, other runs and the PR may have moved on.
STALE_SECONDS = 3600

_FROM_THE_REPORT = {
    Intent.WHY: answers.why,
    Intent.MINE: answers.mine,
    Intent.WHOSE: answers.whose,
    Intent.RETEST: answers.retest,
    Intent.OVERRIDE: facts.override,
    Intent.BLOCKING: facts.blocking,
    Intent.TIMING: facts.timing,
    Intent.STEP: facts.step,
}


def reply_to(remark: str, report: Report, age: float, sources: Sources, in_slack: bool) -> Paragraph:
    """`age` is the verdict's, in seconds. The caller deals with what needs more than words, such as looking again."""
    intent = intent_of(remark)
    if intent is None:
        understood = (*notices.QUESTIONS, "help", *(notices.ONLY_IN_SLACK if in_slack else ()))
        return notices.what_to_ask(near_miss(remark, understood), in_slack)
    if intent is Intent.CLOSE:
        return closing_answer(report.standing)
    if intent is Intent.MORE:
        return answers.more(report, read_surroundings(report, sources))
    if intent is Intent.SINCE:
        seen = read_sightings(report, sources)
        return answers.since(report, None if seen is None else [(one.started, one.job, one.url) for one in seen])
    if intent is Intent.ATTEMPTS:
        return facts.attempts(read_attempts(report, sources))
    if intent is Intent.TESTED:
        return facts.tested(read_tested_code(report, sources))
    if intent is Intent.BUGS:
        return facts.bugs(report, in_slack)
    if intent not in _FROM_THE_REPORT:
        return [line(notices.USE_SLACK)]
    is_stale = intent in (Intent.RETEST, Intent.OVERRIDE) and age > STALE_SECONDS and report.subject.kind != "text"
    return [*_FROM_THE_REPORT[intent](report), *(notices.age(age) if is_stale else [])]


def is_same_verdict(earlier: Report, later: Report) -> bool:
    def gist(report: Report) -> object:
        diagnosis = diagnosis_of(report)
        failures = list(map(failure_identity, diagnosis.failures))
        concluded = diagnosis.category, diagnosis.confidence, diagnosis.cause.kind, diagnosis.advice
        rules = {finding.rule for finding in report.findings} if report.subject.kind == "pull" else None
        return concluded, failures, rules, report.retest.command, report.regression_state

    return gist(earlier) == gist(later)
