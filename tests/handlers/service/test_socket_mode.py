"""Socket Mode, and the ways in which its connection ends."""

import json
import os
import threading

import pytest
import requests
from websockets.protocol import State

from benchmarks.rig import Rig, is_ready, send, wait_until
from bot.config.settings import load_settings
from bot.model.errors import BadRequest
from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from handlers.service.socket_mode import SocketMode
from handlers.web import web_app
from testbed.slack import APP_TOKEN
from testbed.slack_requests import CHANNEL, command, mention
from testbed.slack_socket import SocketStandIn

STARTED = 1_780_000_000


def is_heard(sockets, slack, link=-1):
    return "Examples" in sockets.deliver("slash_commands", command(slack, "help"), link)["payload"]["text"]


def test_the_program_answers_and_is_not_ready_while_its_token_is_refused():
    with Rig("[limits]\nfirst_retry_seconds = 0.01") as rig, SocketStandIn(rig.slack) as sockets:
        rig.environment |= {"SLACK_APP_TOKEN": APP_TOKEN, "SLACK_SIGNING_SECRET": ""}
        link = sample_runs.put_run(rig.gcs, 7, STARTED, sample_runs.no_lease(STARTED))
        bot = rig.serve().wait_ready()
        assert sockets.deliver("slash_commands", command(rig.slack, link)) == {"envelope_id": "slash_commands"}
        asking = rig.slack.say("C2", f"<@U0BOT> {link}")
        assert sockets.deliver("events_api", mention(asking)) == {"envelope_id": "events_api"}
        rig.settle()
        for [root] in rig.slack.posted(CHANNEL), rig.slack.posted("C2", asking)[:1]:
            assert "failed to acquire lease" in words_of(root)
        assert send(bot.url, command(rig.slack, "help")).status_code == 404

        rig.slack.errors["apps.connections.open"] = "invalid_auth"
        sockets.drop()
        wait_until(lambda: "Slack rejected SLACK_APP_TOKEN" in bot.log.read_text(), 20)
        answer = requests.get(f"{bot.url}/readyz")
        assert (answer.status_code, answer.json()["checks"]["slack"]) == (503, False)
        assert 'ci_triage_refused_credentials_total{service="slack"}' in requests.get(f"{bot.url}/metrics").text

        rig.slack.errors.clear()
        wait_until(lambda: is_ready(bot.url) and sockets.links[1:], 40)
        assert is_heard(sockets, rig.slack)
        bot.popen.terminate()
        assert bot.popen.wait(60) == 0
        assert "ticket=secret" not in bot.log.read_text()


@pytest.fixture
def client(bot, monkeypatch):
    monkeypatch.setenv("SLACK_APP_TOKEN", APP_TOKEN)
    settings = load_settings(os.environ)
    return SocketMode(web_app(settings, bot.stage.inbox, {})[1], settings)


@pytest.fixture
def sockets(slack, client, monkeypatch):
    monkeypatch.setattr("handlers.service.socket_mode.PING_SECONDS", 1)
    with SocketStandIn(slack) as standin, client:
        wait_until(lambda: standin.links and client.is_connected())
        yield standin


def test_each_way_of_losing_the_connection_is_followed_by_a_new_one(sockets, slack):
    def fall_silent():
        sockets.links[-1].protocol.receive_data = lambda _data: None

    for number, end in enumerate([sockets.drop, lambda: sockets.links[-1].close(), fall_silent], 1):
        if number == 2:
            slack.fail("apps.connections.open", 503)
        end()
        wait_until(lambda number=number: sockets.links[number:], 15)
        assert is_heard(sockets, slack)


def test_a_connection_that_slack_will_end_is_used_until_the_next_is_made(sockets, slack):
    released, answer = threading.Event(), slack.answer
    slack.answer = lambda call: released.wait(30) and answer(call)
    sockets.links[0].send("UNAUTHENTICATED: cache_error")
    sockets.links[0].send(json.dumps({"type": "disconnect", "reason": "warning"}))
    assert is_heard(sockets, slack, link=0)

    released.set()
    wait_until(lambda: sockets.links[1:], 15)
    assert is_heard(sockets, slack, link=1)
    sockets.drop()
    wait_until(lambda: sockets.links[0].state is State.CLOSED, 15)


def test_a_token_that_is_refused_at_the_start_stops_the_bot(client, slack):
    slack.errors["apps.connections.open"] = "invalid_auth"

    with pytest.raises(BadRequest, match="SLACK_APP_TOKEN"), client:
        pass
