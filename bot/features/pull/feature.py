"""Answers links to pull requests, `/retest`, and the Retest button."""

from collections.abc import Iterable

from bot.clients.sources import Sources
from bot.config.settings import Settings
from bot.context.triage import triage_stages
from bot.engine.feature import ButtonText, Feature, Order, QuestionKind, SlackButton, SlackCommand, Workflows
from bot.engine.question import Question
from bot.engine.slack_origin import SlackOrigin
from bot.features.pull.answer import triage_pull, triage_retest
from bot.formats.links import DeadLink, PullLink, RunLink, find_links, parse_target
from bot.messages.run.report import run_report
from bot.model.errors import BadRequest, Unreadable
from bot.model.report import Report
from bot.runs.locate import locate_run


def _retest(question: Question, sources: Sources) -> Iterable[Report]:
    match parse_target(question.text) or next(iter(find_links(question.text)), None):
        case PullLink() as pull:
            return triage_retest(pull, sources)
        case RunLink() as run:
            return map(run_report, triage_stages(locate_run(run, sources), sources))
        case DeadLink(reason=reason):
            raise Unreadable(reason)
    raise BadRequest("Give a link to a pull request or to one of its job runs.")


def _retest_button(report: Report, settings: Settings) -> ButtonText | None:
    if not (report.offer and settings.github_token and settings.policy.github.retest_users):
        return None
    return ButtonText("Retest", f"The bot will comment {report.offer.command} on {report.offer.pull.name}.")


def _retest_clicked(answer_id: str, origin: SlackOrigin) -> Order:
    from bot.engine.slack_buttons import Click
    from bot.features.pull.retest_button import RETEST

    return Order(RETEST, Click(origin, answer_id))


def _workflows() -> Workflows:
    from bot.features.pull import retest_button

    return Workflows((retest_button,))


# No fresh_seconds: a PR is asked about again as soon as someone fixes it.
FEATURE = Feature(
    questions={"retest": QuestionKind(_retest, one_target=True)},
    targets={PullLink: triage_pull},
    commands=(
        SlackCommand(
            "retest",
            "<PR or run>",
            "Which failed jobs are worth rerunning, and the exact commands.",
            ("openshift/machine-config-operator#3740",),
        ),
    ),
    buttons=(SlackButton("retest", _retest_clicked, _retest_button),),
    workflows=_workflows,
)
