"""A repository's digest: its health from the index, posted as a verdict with its thread and buttons."""

from datetime import date

from bot.config.digests import Subscription
from bot.engine import analysis
from bot.engine.question import HEALTH, Question
from bot.engine.runtime import runtime
from bot.engine.slack_origin import SlackOrigin
from bot.engine.slack_reply import add_picture, verdict_message
from bot.features.digest.analysis.schedule import SubscriptionState
from bot.model.errors import Unavailable
from bot.render import slack as render
from bot.render.outline import Paragraph, detail, headline
from bot.store.verdicts import Verdicts, slack_place

WEEK = 7


def ask_health(
    subscription: Subscription, state: SubscriptionState | None, origin: SlackOrigin | None, request_id: str
) -> str:
    """The id of the answer about the days since the last digest. Call it inside a step. Raises Unavailable."""
    today = subscription.local(runtime().clock()).date()
    passed = (today - date.fromisoformat(state.last_date)).days if state and state.last_date and not origin else 1
    days = WEEK if subscription.weekly else min(WEEK, max(1, passed))
    answer_id = analysis.start(Question(HEALTH, f"{subscription.repo} {days}d"), request_id)
    if not (answer := analysis.wait(answer_id, final=True)).report:
        raise Unavailable(str(answer.error))
    return answer_id


def health_headline(answer_id: str) -> Paragraph:
    report = runtime().answers.read(answer_id).report if answer_id else None
    return headline(report) if report else []


def post_health(subscription: Subscription, answer_id: str, marker: str, only_news: bool) -> None:
    """News is an outage, a cause that is new or rising, or an index that cannot tell."""
    services = runtime()
    answer = services.answers.read(answer_id)
    if not (report := answer.report):
        return
    if only_news and not (report.verdict.category in ("outage", "unknown") or report.about("onset")):
        return
    message = verdict_message(answer_id, answer, "")
    # The last block names who asked, and nobody did.
    root = services.slack.post(subscription.channel, {**message, "blocks": message["blocks"][:-1]}, marker)
    Verdicts(services.database).add(slack_place(*root), answer_id)
    for number, part in enumerate(render.messages(detail(report))):
        services.slack.post(root.channel, part, f"{marker}-detail-{number}", root.ts)
    add_picture(marker, root, report)
