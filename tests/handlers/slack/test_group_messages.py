"""Direct messages among several people and the bot."""

import json

import pytest

from handlers.demo.transcript import words_of
from testbed.slack_requests import channel_message, mention


@pytest.mark.parametrize("with_app_mention", [False, True])
def test_a_mention_is_answered_once_and_other_talk_is_not(bot, slack, run_link, with_app_mention):
    bot.send(channel_message(slack.say("G1", f"<@UBOB> look at {run_link}"), channel_type="mpim"))
    assert not any("bot_id" in message for message in slack.messages)

    asking = slack.say("G1", f"<@U0BOT> {run_link}")
    bot.send(channel_message(asking, channel_type="mpim"))
    if with_app_mention:
        bot.send(mention(asking))

    assert sum("[Wrong?]" in words_of(reply) for reply in slack.posted("G1", asking)) == 1


def test_the_manifest_asks_for_them(cli):
    manifest = json.loads(cli("manifest").out)

    assert "mpim:history" in manifest["oauth_config"]["scopes"]["bot"]
    assert "message.mpim" in manifest["settings"]["event_subscriptions"]["bot_events"]
