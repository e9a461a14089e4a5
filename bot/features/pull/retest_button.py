"""The Retest button's workflow: checks that the rerun is still right, then posts its command on the PR once."""

import logging
from typing import Any

import msgspec
from dbos import DBOS

from bot.engine.inbox import QUICK, Work, short_hash
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD, Click
from bot.engine.slack_notice import tell
from bot.features.pull.retest_check import check_retest
from bot.model.errors import TriageError
from bot.render import slack as render
from bot.render.outline import Span, line
from bot.store.clicks import RetestClick

log = logging.getLogger(__name__)

RETEST = Work("slack_retest", QUICK)

NOT_ALLOWED = "You are not on the bot's list of people who may retest. Paste the command on the PR yourself."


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
    if not (offer := report and report.offer):
        return TOO_OLD
    try:
        if refusal := services.analyst.call(check_retest, offer.pull, offer.command, offer.run_ids):
            return refusal
    except TriageError as error:
        return f"Nothing was posted, because the PR could not be checked. {error}"
    ours = RetestClick(request_id, click.origin.user, offer.pull.name, offer.command, click.origin.at)
    first = services.clicks.claim_retest(short_hash(offer), ours)
    return None if first.click_id == request_id else f"{offer.command} has already been requested for these runs."


@DBOS.step(name="refuse_retest")
def _refuse(request_id: str, order: dict[str, Any], refusal: str) -> None:
    tell(msgspec.convert(order, Click).origin, render.notice(refusal), request_id)


@DBOS.step(name="post_retest")
def _post_command(request_id: str, order: dict[str, Any]) -> None:
    click, services = msgspec.convert(order, Click), runtime()
    report = services.answers.read(click.answer_id).report
    if not (offer := report and report.offer):
        return
    pull, command, marker = offer.pull, offer.command, short_hash(offer)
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
