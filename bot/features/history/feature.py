"""Answers links to a job's history, and `/triage history`."""

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import Question
from bot.features.history.answer import triage_history
from bot.formats.links import JobLink, RunLink, is_name, parse_target
from bot.model.errors import BadRequest
from bot.model.report import Report


def _history(question: Question, sources: Sources) -> list[Report]:
    target = parse_target(question.text)
    if isinstance(target, JobLink | RunLink) and target.job:
        return [triage_history(target.job, sources, target.bucket)]
    if is_name(question.text):
        return [triage_history(question.text, sources)]
    raise BadRequest("Give a job's full name, or a Prow link to it or to one of its runs.")


FEATURE = Feature(
    questions={"history": QuestionKind(_history, named_in_words=True, one_target=True)},
    targets={JobLink: lambda link, sources: [triage_history(link.job, sources, link.bucket)]},
    fresh_seconds={"history": 60},
    commands=(
        SlackCommand(
            "history",
            "<job>",
            "How often a job fails and why, and which of its tests have regressed.",
            ("periodic-ci-openshift-release-main-nightly-5.0-e2e-aws-ovn-serial",),
        ),
    ),
)
