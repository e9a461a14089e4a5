"""`watch here`."""

from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from testbed.slack_requests import channel_message, mention


def verdicts(slack, message):
    return [reply for reply in slack.posted(message["channel"], message) if "[Wrong?]" in words_of(reply)]


def saved(bot):
    workflows = bot.stage.inbox.client.list_workflows(load_output=False)
    return [workflow.input for workflow in workflows if workflow.name.startswith(("slack", "analysis"))]


def test_a_link_is_answered_in_its_thread_once(database_url, bot, slack, watch, run_link):
    watch("here")
    post = slack.say(CHANNEL, f"between us, <{run_link}|this> is red again")
    bot.stop()

    bot.send(channel_message(post))
    bot.stop()
    bot.send(channel_message(post))
    bot.send(channel_message(slack.say(CHANNEL, f"yes, {run_link}", thread_ts=post["ts"])))

    [verdict] = verdicts(slack, post)
    assert "aws-quota-slice" in words_of(verdict)
    assert "between us" not in str(saved(bot))


def test_a_message_that_also_mentions_the_bot_gets_the_mentions_answer_alone(bot, slack, watch, run_link):
    watch("here")
    post = slack.say(CHANNEL, f"<@U0BOT> {run_link}")
    bot.send(channel_message(post))
    bot.send(mention(post))
    to_another = slack.say(CHANNEL, f"<@U0COLLEAGUE> {run_link}")
    bot.send(channel_message(to_another, channel_type="group"))
    assert [len(verdicts(slack, message)) for message in (post, to_another)] == [1, 1]


def test_everything_else_is_neither_answered_nor_stored(bot, slack, watch, run_link):
    watch("here")
    link = slack.say(CHANNEL, run_link)
    events = [
        channel_message(slack.say("C0ELSEWHERE", run_link)),
        channel_message(slack.say(CHANNEL, "lunch? https://github.com/acme/widgets/pull/7")),
        channel_message(link, bot_id="B0ALERTS"),
        channel_message(link, edited={"ts": "1.0"}),
        channel_message({"channel": CHANNEL, "ts": "2.0", "message": link}, subtype="message_changed"),
    ]
    for event in events:
        bot.send(event)
    bot.ask("unwatch here")
    slack.calls.clear()
    bot.send(channel_message(link))

    assert (saved(bot), slack.calls, slack.posted(CHANNEL, link)) == ([], [], [])


def test_the_manifest_asks_for_channels_messages(cli):
    manifest = cli("manifest").out
    assert all(name in manifest for name in ("message.channels", "message.groups", "groups:history"))
