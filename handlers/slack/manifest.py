"""The Slack app's manifest."""

from typing import Any

from bot.config.policy import SlackPolicy
from handlers.slack.app import SHORTCUT
from handlers.slack.commands import TRIAGE

# Not chat:write.public: where the bot is not a member it cannot look for its own marker, and could post twice.
SCOPES = {
    "commands": "slash commands and the shortcut",
    "chat:write": "answers",
    "app_mentions:read": "mentions",
    "channels:history": "watch here, and finding its own earlier post in a public channel",
    "groups:history": "watch here, and finding its own earlier post in a private channel",
    "im:history": "direct messages",
    "mpim:history": "group direct messages",
    "files:read": "attached logs",
    "files:write": "pictures",
    "users:read": "a digest subscriber's time zone, and the name of who added a known issue",
}
EVENTS = ("app_mention", "message.im", "message.mpim", "message.channels", "message.groups")


def manifest(names: SlackPolicy, public_url: str | None) -> dict[str, Any]:
    """For Socket Mode, or for signed HTTP if the bot has a public address."""
    route = f"{public_url}/slack/events"
    url, request_url = ({"url": route}, {"request_url": route}) if public_url else ({}, {})
    commands = [
        {"command": names.command, "description": "Say why a CI job failed", "usage_hint": f"{TRIAGE.usage}, or help"},
        {"command": names.retest_command, "description": "Say what is worth rerunning", "usage_hint": "<PR or run>"},
    ]
    shortcut = {"name": "Triage this", "description": "Say why the job in this message failed", "type": "message"}
    return {
        "display_information": {"name": "ci-triage", "description": "Says why a CI job failed and what to do next"},
        "features": {
            "bot_user": {"display_name": "ci-triage", "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": [{**command, "should_escape": False, **url} for command in commands],
            "shortcuts": [{**shortcut, "callback_id": SHORTCUT}],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS), **request_url},
            "interactivity": {"is_enabled": True, **request_url},
            "socket_mode_enabled": not public_url,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }
