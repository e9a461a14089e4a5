"""The Retest button's workflow: checks that the rerun is still right, then posts its command on the PR once."""

import logging

from bot.engine.inbox import QUICK, Work, short_hash
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD, Click
from bot.engine.slack_notice import tell
from bot.engine.workflows import step, workflow
from bot.features.pull.retest_check import check_retest
from bot.model.errors import TriageError
from bot.render import slack as render
from bot.render.outline import Span, line
from bot.store.clicks import RetestClick

log = logging.getLogger(__name__)

RETEST = Work("slack_retest", QUICK)

NOT_ALLOWED = "You are not on the bot's list of people who may retest. Paste the command on the PR yourself."


@workflow(RETEST)
def _retest(request_id: str, click: Click) -> None:
    if refusal := _check(request_id, click):
        _refuse(request_id, click, refusal)
    else:
        _post_command(request_id, click)


@step("check_retest")
def _check(request_id: str, click: Click) -> str | None:
    """Why this click must not post, if it must not. Otherwise the click is recorded as the one that does."""
    services = runtime()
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


@step("refuse_retest")
def _refuse(request_id: str, click: Click, refusal: str) -> None:
    tell(click.origin, render.notice(refusal), request_id)


@step("post_retest")
def _post_command(request_id: str, click: Click) -> None:
    services = runtime()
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
