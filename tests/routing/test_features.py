import sys
from collections import Counter
from typing import get_args

import pytest

from bot.engine.question import BUG_QUEUE
from bot.features import FEATURE_NAMES
from bot.formats.links import DeadLink, Target
from bot.routing.targets import features
from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from testbed.slack_requests import click, submission
from tests.routing import lamp


@pytest.fixture
def with_lamps(monkeypatch):
    monkeypatch.setitem(sys.modules, "bot.features.lamp.feature", lamp)
    monkeypatch.setattr("bot.routing.targets.FEATURE_NAMES", ["lamp", *FEATURE_NAMES])


def test_a_listed_feature_gets_its_commands_button_and_schedule(with_lamps, bot, slack):
    assert "/triage lamps Are the lamps lit?" in words_of(bot.ask("help"))
    assert "on or off" in bot.ask("switch sideways")["text"]
    bot.ask("lamps")
    bot.send(click(slack, slack.posted(CHANNEL)[0], "Dim"))
    bot.ask("switch on")
    bot.ask("is lamp.7 on?")
    bot.at(5e9)

    said = [message["text"].splitlines()[0] for message in slack.posted(CHANNEL)]
    assert said == ["🟢 All lamps are lit", "Dimmed", "Switched on", "🟢 lamp.7 is lit", "It is dusk"]


def test_a_form_is_checked_and_taken_once_even_after_a_restart(with_lamps, bot, slack):
    bot.ask("lamps")
    bot.send(clicked := click(slack, slack.posted(CHANNEL)[0], "Paint"))
    view = slack.views[clicked["trigger_id"]]
    bot.stop()

    refused = bot.send(submission(view, coats="many")).json
    taken = [bot.send(submission(view, color="blue", coats=" 2\u00a0")).text for _ in range(2)]

    assert view["blocks"][0]["text"]["text"] == "All lamps are lit"
    assert refused == {"response_action": "errors", "errors": {"coats": "Give a number."}}
    assert taken == ["", ""]
    assert [message["text"] for message in slack.posted(CHANNEL)[1:]] == ["Painted blue 2 times"]


@pytest.mark.parametrize("error", ["expired_trigger_id", "internal_error"])
def test_a_form_that_slack_does_not_open_is_explained(with_lamps, bot, slack, error):
    bot.ask("lamps")
    slack.errors["views.open"] = error

    assert "Click the button again" in bot.privately(click(slack, slack.posted(CHANNEL)[0], "Paint"))["text"]


def test_a_listed_features_own_target_works_on_the_command_line(with_lamps, analyze):
    assert analyze("lamp.7")["verdict"]["summary"] == "lamp.7 is lit"


def test_every_kind_of_link_has_a_feature():
    answered = {kind for feature in features() for kind in (*feature.targets, *feature.documents)}
    assert answered >= set(get_args(Target)) - {DeadLink}


@pytest.mark.parametrize(
    ("names", "reserved"),
    [
        (lambda feature: feature.questions, ["triage"]),
        (lambda feature: feature.targets, [DeadLink]),
        (lambda feature: [command.name for command in feature.commands], ["help"]),
        (lambda feature: [button.action for button in feature.buttons], ["triage"]),
    ],
    ids=["questions", "targets", "commands", "buttons"],
)
def test_no_name_is_claimed_twice(names, reserved):
    claims = Counter([*reserved, *(name for feature in features() for name in names(feature))])

    assert [name for name, count in claims.items() if count > 1] == []


def test_a_command_without_a_parser_has_its_kind_of_question():
    for feature in features():
        assert {command.name for command in feature.commands if not command.parse} <= {*feature.questions, BUG_QUEUE}
