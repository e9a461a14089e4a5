"""The "Wrong?" and Retest buttons. Anyone who can see one may click it, repeatedly and weeks later."""

import logging
from typing import Any

import msgspec
from dbos import DBOS
from msgspec import Struct

from bot.engine.inbox import QUICK, Work, short_hash
from bot.engine.metrics import WRONG_CLICKS
from bot.engine.runtime import runtime
from bot.engine.slack_origin import Origin, tell
from bot.features.pull.retest_check import check_retest, retest_offer
from bot.model.errors import TriageError
from bot.render import slack as render
from bot.render.outline import Span, line
from bot.store.clicks import RetestClick

log = logging.getLogger(__name__)

FEEDBACK = Work("slack_feedback", QUICK)
RETEST = Work("slack_retest", QUICK)

TOO_OLD = "That verdict is too old and is no longer stored. Ask again for a fresh one."
NOT_ALLOWED = "You are not on the bot's list of people who may retest. Paste the command on the PR yourself."


class Click(Struct, frozen=True):
    origin: Origin
    answer_id: str


@DBOS.workflow(name=FEEDBACK.name)
def slack_feedback(order: dict[str, Any]) -> None:
    _store_feedback(str(DBOS.workflow_id), order)


@DBOS.step(name="store_feedback")
def _store_feedback(request_id: str, order: dict[str, Any]) -> None:
    click = msgspec.convert(order, Click)
    report = runtime().answers.read(click.answer_id).report
    if report and runtime().clicks.add_feedback(click.answer_id, click.origin.user, report):
        WRONG_CLICKS.labels(report.verdict.category).inc()
    thanks = "Thanks. The verdict is saved as wrong, for the people who maintain the bot's rules."
    tell(click.origin, render.notice(thanks if report else TOO_OLD), request_id)


@DBOS.workflow(name=RETEST.name)
def slack_retest(order: dict[str, Any]) -> None:
    request_id = str(DBOS.workflow_id)
    if refusal := _check(request_id, order):
        _refuse(request_id, order, refusal)
    else:
        _post_command(request_id, order)


@DBOS.step(name="check_retest")
def _check(request_id: str, order: dict[str, Any]) -> str | None:
    """Why this click must not post, if it must not. Otherwise the click is recorded as the one that does."""
    click, services = msgspec.convert(order, Click), runtime()
    if not services.settings.github_token or click.origin.user not in services.settings.policy.github.retest_users:
        return NOT_ALLOWED
    report = services.answers.read(click.answer_id).report
    if not (offer := report and retest_offer(report)):
        return TOO_OLD
    pull, command, run_ids = offer
    try:
        if refusal := check_retest(pull, command, run_ids, services.sources):
            return refusal
    except TriageError as error:
        return f"Nothing was posted, because the PR could not be checked. {error}"
    name = f"{pull.org}/{pull.repo}#{pull.number}"
    ours = RetestClick(request_id, click.origin.user, name, command, click.origin.at)
    first = services.clicks.claim_retest(short_hash(offer), ours)
    return None if first.click_id == request_id else f"{command} has already been requested for these runs."


@DBOS.step(name="refuse_retest")
def _refuse(request_id: str, order: dict[str, Any], refusal: str) -> None:
    tell(msgspec.convert(order, Click).origin, render.notice(refusal), request_id)


@DBOS.step(name="post_retest")
def _post_command(request_id: str, order: dict[str, Any]) -> None:
    click, services = msgspec.convert(order, Click), runtime()
    report = services.answers.read(click.answer_id).report
    if not (offer := report and retest_offer(report)):
        return
    (pull, command, _), marker = offer, short_hash(offer)
    try:
        url = services.sources.github.post_command(pull.org, pull.repo, pull.number, command, marker)
    except TriageError as error:
        services.clicks.release_retest(marker)
        tell(click.origin, render.notice(f"The command may not have been posted. {error}"), request_id)
        return
    services.clicks.retest_posted(marker, url)
    log.info("Posted %s on %s for %s", command, url, click.origin.user)
    done = line("Posted ", Span(command, "code"), " on ", Span(f"{pull.repo}#{pull.number}", url=url), ".")
    message = render.message([[done]], render.asked_by(click.origin.user))
    services.slack.post(click.origin.channel, message, request_id, click.origin.thread_ts)
