"""Watches when there is a great deal to post, and when the clock is wrong."""

import time

import pytest

from benchmarks.rig import wait_until
from bot.engine.inbox import BACKGROUND
from bot.features.watch.records import Watched, WatchState
from bot.features.watch.store import OwedPost, Watch, Watches
from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from testbed.slack_requests import command

ERROR = "error: the widget controller rejected the gadget manifest"
DAY = 86_400


def test_a_person_is_answered_while_a_flood_of_news_waits(bot, slack, gcs, configure, run_link):
    configure(limits="queue_depth = 10\nrequest_seconds = 80")
    watches = Watches(bot.stage.worker.runtime.database)
    gcs.deliveries[""] = "hang"
    for number in range(50):
        watches.add(
            watch := Watch(f"w{number}", f"CW{number}", Watched("job", "e2e"), "U0", WatchState()), time.time() + 600
        )
        watches.save_state(watch, WatchState(), [OwedPost({"text": "It failed.", "blocks": []}, run_link)])
    bot.stage.worker.submit_due()
    wait_until(lambda: bot.stage.inbox.depth(BACKGROUND) >= 50, 10)

    assert not bot.stage.slack(command(slack, ERROR)).text
    wait_until(lambda: any("gadget" in words_of(root) for root in slack.posted(CHANNEL)), 30)
    assert len(watches.owed(time.time(), 0)) == 50

    gcs.deliveries.clear()
    gcs.released.set()
    bot.stage.settle()
    assert [len(slack.posted(f"CW{number}")) for number in range(50)] == [1] * 50


@pytest.mark.parametrize("ahead", [3 * DAY, 1400])
def test_a_clock_that_was_ahead_does_not_silence_a_watch(database_url, bot, job, watch, later, ahead):
    job.run()
    watch(job.name)
    later(ahead)
    job.run(ERROR)

    [news] = later(-ahead)
    assert "gadget" in news


def test_a_minute_that_the_clock_repeats_is_swept_again(bot, job, watch, later):
    job.run()
    watch(job.name)
    later(700), later(700)
    job.run(ERROR)

    [news] = later(-700)
    assert "gadget" in news


def test_a_post_that_was_put_off_by_a_clock_that_was_ahead_is_made(bot, slack, job, watch, later):
    job.run()
    watch(job.name)
    job.run(ERROR)
    slack.errors["chat.postMessage"] = "team_access_not_granted"
    assert later(3 * DAY) == []
    slack.errors.clear()

    [news] = later(-3 * DAY)
    assert "gadget" in news
