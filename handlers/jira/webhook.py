"""`POST /jira/webhook`: a signed webhook, or an Automation request with the shared token."""

import hashlib
import hmac
import json
import logging
import time

from flask import Request
from sqlalchemy.exc import SQLAlchemyError

from bot.config.settings import Settings
from bot.engine.inbox import Inbox
from bot.features.bug.comment import COMMENT, IssueCheck, submit_check
from bot.features.known.checking import recheck_bugs
from bot.formats.jira_events import parse_event, parse_state_change
from bot.store.bugs import Bugs
from handlers.admission import Admission
from handlers.logs import request_id

log = logging.getLogger(__name__)

TOKEN_HEADER = "X-Triage-Token"


def receive(request: Request, settings: Settings, inbox: Inbox, admission: Admission) -> tuple[str, int]:
    """Jira sends a webhook again after a 503, and never after a 4xx."""
    body = request.get_data()
    if not _authentic(request, body, settings):
        return f"The X-Hub-Signature or {TOKEN_HEADER} header is missing or wrong.", 401
    try:
        payload = json.loads(body)
        if not isinstance(payload, dict):
            raise ValueError("it is not a JSON object")
        hint = parse_event(payload)
    except (ValueError, RecursionError) as error:
        return f'The body cannot be used: {error}. Send JSON such as {{"issue": {{"key": "OCPBUGS-1"}}}}.', 400
    try:
        recheck_bugs(parse_state_change(payload), inbox)
        if not (hint and (hint.issue.isdecimal() or hint.issue.rpartition("-")[0] in settings.policy.jira.projects)):
            return "Ignored.", 200
        if hint.only_status and hint.issue not in Bugs(inbox.database).followed(time.time()):
            return "Ignored.", 200
        if refusal := admission.refusal(COMMENT.queue):
            return refusal, 503
        # An Automation request has no id. Each gets a look, which does nothing if the issue has not changed.
        check = IssueCheck(hint.issue, daily=hint.only_status)
        request_id.set(submit_check(inbox, check, hint.change or time.time()))
    except SQLAlchemyError:
        log.exception("Could not save a webhook")
        return "The request could not be saved.", 503
    log.info("Saved a request about %s", hint.issue)
    return "Saved.", 200


def _authentic(request: Request, body: bytes, settings: Settings) -> bool:
    secret, token = settings.jira_webhook_secret, settings.jira_automation_token
    signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return any(
        configured and hmac.compare_digest(request.headers.get(header, "").encode(), wanted.encode())
        for configured, header, wanted in ((secret, "X-Hub-Signature", signature), (token, TOKEN_HEADER, token))
    )
