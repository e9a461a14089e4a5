"""The web app. A route whose secret is not set does not exist."""

from flask import Flask, Response, request
from slack_bolt import App
from slack_bolt.adapter.flask import SlackRequestHandler

from bot.config.settings import Settings
from bot.engine.inbox import Inbox
from bot.formats.streams import MEGABYTE
from handlers.admission import Admission
from handlers.health import Checks, add_health_routes
from handlers.jira import webhook
from handlers.logs import request_id
from handlers.slack.app import slack_app

BODY_LIMIT = 5 * MEGABYTE


def health_app(settings: Settings, inbox: Inbox, checks: Checks) -> Flask:
    app = Flask("ci-triage", static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = BODY_LIMIT

    @app.teardown_request
    def forget_request_id(_error: BaseException | None) -> None:
        request_id.set(None)  # threads are reused

    add_health_routes(app, inbox, checks, settings.policy.index)
    return app


def web_app(settings: Settings, inbox: Inbox, checks: Checks) -> tuple[Flask, App | None]:
    """The routes, and the Slack app, which Socket Mode needs too."""
    app, admission = health_app(settings, inbox, checks), Admission(settings.policy.limits, inbox)
    slack = slack_app(settings, inbox, admission) if settings.slack_bot_token else None

    if slack and settings.slack_signing_secret:
        adapter = SlackRequestHandler(slack)

        @app.post("/slack/events")
        def slack_events() -> Response:
            try:
                return adapter.handle(request)
            except (ValueError, AttributeError, TypeError, RecursionError):  # Bolt parses before it verifies
                return Response("This is not a signed Slack request.", 401, mimetype="text/plain")

    if settings.jira_webhook_secret or settings.jira_automation_token:

        @app.post("/jira/webhook")
        def jira_webhook() -> Response:
            return Response(*webhook.receive(request, settings, inbox, admission), mimetype="text/plain")

    return app, slack
