from handlers.demo.standins.server import HttpAnswer
from testbed.slack_requests import CHANNEL, mention


def test_a_thread_is_read_without_a_zero_oldest(bot, slack, run_link):
    topic = slack.say(CHANNEL, run_link)
    bot.send(mention(slack.say(CHANNEL, "<@U0BOT>", thread_ts=topic["ts"])))

    reads = [f"{call.query} {call.body}" for call in slack.calls if call.path.endswith("conversations.replies")]
    assert reads
    assert not any("oldest" in read for read in reads)


def test_a_thread_that_may_not_be_read_is_said_to_be_so(bot, slack, run_link):
    slack.errors["conversations.replies"] = "missing_scope"
    topic = slack.say(CHANNEL, run_link)
    bot.send(mention(slack.say(CHANNEL, "<@U0BOT>", thread_ts=topic["ts"])))

    [reply] = slack.posted(CHANNEL, topic)
    assert "did not let the bot read this thread or its files (missing_scope)" in reply["text"]


def test_refused_blocks_go_to_response_url_as_plain_text(bot, slack, run_link):
    slack.closed[CHANNEL], answer = "channel_not_found", slack.answer

    def refusing_blocks(call):
        is_refused = call.path.startswith("/respond/") and call.json().get("blocks")
        return HttpAnswer(500, b"invalid_blocks") if is_refused else answer(call)

    slack.answer = refusing_blocks
    assert "failed to acquire lease" in bot.ask(run_link)["text"]
