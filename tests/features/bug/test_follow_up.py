import time

import pytest

from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL
from tests.features.regression.forms import FORMS, TESTS
from tests.features.regression.world import DAY, TODAY, World, runs

KEY = "OCPBUGS-1"
FAILING = "x..x" * 7


@pytest.fixture
def world(sippy):
    return World(sippy)


@pytest.fixture
def days(bot):
    """Lets the next daily check run."""
    return lambda: bot.at((bot.now or time.time()) + DAY)


def bodies(jira):
    return [comment["body"] for comment in jira.bot_comments(KEY)]


@pytest.mark.parametrize("jira", ["cloud", "data center"], indirect=True)
@pytest.mark.parametrize("form", sorted(FORMS))
def test_each_form_gets_sippys_present_answer_through_the_webhook(bot, jira, world, sippy, form):
    for number, test in enumerate(TESTS[form]):
        world.add(runs(FAILING), test=test, **({"test_id": "other:1"} if number else {}))
    bot.hear(jira.add_issue(KEY, FORMS[form]))

    [body] = bodies(jira)
    assert "Still failing" in body


def test_the_daily_check_edits_on_a_change_and_posts_only_news(bot, jira, world, sippy, days, database_url):
    test = world.add(runs(FAILING))
    bot.hear(jira.add_issue(KEY, f"See {world.link()}"))
    assert "Still failing" in bodies(jira)[0]

    test.runs = runs("xx.x" * 7)
    days()
    sippy.down = True
    days()
    sippy.down = False
    assert len(jira.writes) == 1

    jira.edit(KEY, at=TODAY - 2 * DAY, status={"name": "ON_QA"})
    test.runs = runs(FAILING[:20] + "." * 4, ending=1)
    days()
    [edited] = bodies(jira)
    assert "Still failing" not in edited

    test.runs = runs(FAILING[:20] + "....xx.x")
    days()
    days()
    assert [body.startswith("*Failing again after the fix.*") for body in bodies(jira)] == [False, True]

    jira.edit(KEY, at=TODAY - 9 * DAY, status={"name": "POST"})
    jira.edit(KEY, at=TODAY - 8 * DAY, status={"name": "Verified"})
    test.runs = runs(FAILING + "." * 40)
    days()
    days()
    assert [body.startswith("*Enough clean runs to close.*") for body in bodies(jira)] == [False, False, True]


def test_an_outage_neither_wipes_the_comment_nor_ends_the_daily_check(bot, jira, world, sippy, days):
    test = world.add(runs(FAILING))
    bot.hear(jira.add_issue(KEY, f"See {world.link()}"))
    [good] = bodies(jira)
    sippy.down = True
    bot.at(time.time())
    bot.hear(jira.edit(KEY, summary="Reworded"), jira.comment(KEY, "/triage"))
    kept, apology = bodies(jira)
    assert (kept, "Sippy is not answering" in apology) == (good, True)

    sippy.down, test.runs = False, runs("x" * 28)
    days()
    assert "28 of 28" in bodies(jira)[0]


def test_a_closed_bug_is_not_told_to_close_and_is_then_left_alone(bot, jira, world, days):
    test = world.add(runs(FAILING))
    bot.hear(jira.add_issue(KEY, f"See {world.link(ending=10)}"))
    jira.edit(KEY, at=TODAY - 9 * DAY, status={"name": "Closed"}, resolution={"name": "Done"})
    test.runs = runs(FAILING + "." * 40)
    days()
    jira.calls.clear()
    days()

    assert [body.startswith("*Fixed.*") for body in bodies(jira)] == [True]
    assert jira.calls == []


def test_a_bug_key_in_slack_says_whether_it_is_still_failing(bot, jira, slack, world):
    world.add(runs(FAILING))
    jira.add_issue(KEY, f"See {world.link()}")
    bot.ask(KEY)

    assert "Still failing" in words_of(slack.posted(CHANNEL)[0])
    assert jira.writes == []
