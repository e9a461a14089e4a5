import json
import time

import jsonschema
import pytest

from bot.config.policy import Policy
from bot.engine.feature import Order
from bot.engine.slack_origin import SlackOrigin
from handlers.demo.transcript import words_of
from handlers.slack.commands import TRIAGE, commands, order_for, understand
from testbed import slack_requests as requests
from testbed.slack_requests import CHANNEL


def test_help_and_mistakes_are_answered_in_the_acknowledgement(bot, slack):
    for text, said in [
        ("", "/triage history <job>"),
        ("HELP", "/triage digest subscribe"),
        ("histroy some-job", "Did you mean /triage history?"),
        ("frobnicate", "is not a command"),
        ("intervals", "/triage intervals <run> [test]"),
    ]:
        answer = bot.ask(text)
        assert answer["response_type"] == "ephemeral"
        assert said in words_of(answer)
        is_mistake = text.startswith(("histroy", "frobnicate"))
        assert ("\n" not in words_of(answer)) if is_mistake else ("Examples" in words_of(answer))
    assert "/retest <PR or run>" in words_of(bot.ask("", name="/retest"))
    assert "author's browser" in bot.ask("blob:https://prow.ci.openshift.org/0a1b")["text"]
    assert "private deck" in bot.ask("https://deck-internal-ci.apps.example.com/view/gs/b/logs/j/1")["text"]
    assert "40,000 characters" in bot.ask("error " * 7000)["text"]
    assert slack.calls == []


def test_help_for_a_mention_goes_in_its_thread(bot, slack):
    asking = slack.say(CHANNEL, "<@U0BOT>")
    bot.send(requests.mention(asking))

    assert "Examples" in words_of(slack.posted(CHANNEL, asking)[0])


@pytest.mark.parametrize("command", [TRIAGE, *commands()], ids=lambda command: command.name)
def test_every_example_is_understood_as_its_command(command):
    origin = SlackOrigin(CHANNEL, "U1", 0)
    for example in command.examples:
        order = understand(f"{command.name} {example}".strip(), origin, Policy())
        assert isinstance(order, Order)
        assert order == order_for(command, example, origin, Policy().prows)


def test_retest_gives_the_command_for_a_run(bot, slack, run_link):
    bot.ask(run_link, name="/retest")

    assert "Next: /test e2e-aws-ovn" in words_of(slack.posted(CHANNEL)[0])


def test_counts_are_judged(bot, slack):
    bot.ask("regression 27/3/0 83/0/0")

    assert "3 of 30" in words_of(slack.posted(CHANNEL)[0])


def test_the_commands_can_be_renamed(bot, configure, cli):
    configure('[slack]\ncommand = "/why"')

    assert "/why history <job>" in words_of(bot.ask("help", name="/why"))
    assert json.loads(cli("manifest").out)["features"]["slash_commands"][0]["command"] == "/why"


def test_only_a_right_and_recent_signature_is_taken(bot, slack, run_link):
    payload = requests.command(slack, run_link)
    body, headers = requests.signed(payload)
    for data, sent in [
        requests.signed(payload, secret="guess"),
        requests.signed(payload, at=time.time() - 600),
        (body + b"&x=1", headers),
        (body, {"Content-Type": headers["Content-Type"]}),
        (body, {**headers, "X-Slack-Request-Timestamp": "soon"}),
        (b"{broken", {"Content-Type": "application/json"}),
    ]:
        assert bot.stage.http.post("/slack/events", data=data, headers=sent).status_code == 401
    bot.stage.settle()

    assert slack.calls == []


def test_the_url_handshake_is_answered(bot):
    assert bot.send({"type": "url_verification", "challenge": "abc"}).json == {"challenge": "abc"}


def test_routes_without_a_secret_are_off(bot, slack, monkeypatch):
    monkeypatch.delenv("SLACK_SIGNING_SECRET")
    body, headers = requests.signed(requests.command(slack, "help"), secret="")

    assert bot.stage.http.post("/slack/events", data=body, headers=headers).status_code == 404
    assert bot.stage.jira({"webhookEvent": "jira:issue_created"}).status_code == 404


def test_one_person_asking_too_often_is_refused(bot, slack, run_link, configure):
    configure(limits="requests_per_user_minute = 2")
    answers = [bot.ask(run_link) for _ in range(3)]

    assert answers[:2] == [None, None]
    assert "2 requests a minute" in answers[2]["text"]
    assert bot.ask(run_link, user="U0OTHER") is None
    assert len(slack.posted(CHANNEL)) == 3


def test_a_long_queue_is_refused_and_help_still_works(bot, slack, gcs, run_link, configure, monkeypatch):
    configure(limits="queue_depth = 2")
    monkeypatch.setattr("bot.engine.inbox.DEPTH_SECONDS", 0)
    with gcs.lock:
        answers = [bot.stage.slack(requests.command(slack, text)).text for text in [run_link] * 3 + ["help"]]
    bot.stage.settle()

    assert answers[:2] == ["", ""]
    assert "long queue" in answers[2]
    assert "Examples" in answers[3]


@pytest.mark.parametrize("options", [[], ["--url", "https://bot.example.com/"]])
def test_the_manifest_passes_slacks_schema(cli, shared, options):
    manifest = json.loads(cli("manifest", *options).out)

    jsonschema.validate(manifest, json.loads((shared / "services/schemas/slack-manifest-v1.schema.json").read_text()))
    assert manifest["settings"]["socket_mode_enabled"] == (not options)
    assert ("https://bot.example.com/slack/events" in json.dumps(manifest)) == bool(options)
