from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from handlers.demo.sample_view import SampleView
from handlers.demo.transcript import words_of
from tests.running_bot import *

HOUR = 3600


def utc(day, hour=0, minute=0, month=3):
    """Clocks in Prague go forward on 29 March 2026, and back on 25 October."""
    return datetime(2026, month, day, hour, minute, tzinfo=UTC).timestamp()


@pytest.fixture
def view(sippy, releases, bot, monkeypatch):
    # Known issues lapse by the wall clock, and these tests live by the worker's.
    monkeypatch.setattr("bot.index.known.recall.time", SimpleNamespace(time=lambda: bot.now))
    bot.now = utc(24, 6)
    return SampleView(sippy, bot.now)


@pytest.fixture
def at(bot, view, slack):
    """Moves to a time, with fresh data unless told otherwise, and returns the roots that were then posted."""

    def move(moment, fresh=True):
        seen = len(slack.posted())
        view.generated = moment - HOUR if fresh else view.generated
        bot.at(moment)
        return [words_of(root) for root in slack.posted()[seen:]]

    return move
