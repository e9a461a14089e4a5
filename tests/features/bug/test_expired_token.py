"""A webhook that meets a refused token is kept."""

import time

import pytest

from bot.features.bug.waiting import WaitingCheck
from handlers.demo.standins.jira import TOKEN, jira_error
from tests.features.bug.test_comments import BUG, KEY, bodies


def test_the_waits_double_and_end_after_a_day():
    check = WaitingCheck(KEY, False, 0)
    minutes = [m for m in range(1, 3000) if check.retries_due(m * 60) > check.retries_due(m * 60 - 60)]
    assert minutes == [1, 2, 4, 8, 16, 32, *range(60, 1441, 60)]


def test_it_is_answered_at_the_start_that_has_a_new_token(bot, jira, database_url, monkeypatch, caplog):
    monkeypatch.setenv("JIRA_TOKEN", "expired")
    bot.hear(jira.add_issue(KEY, BUG))
    assert "replace JIRA_TOKEN" in caplog.text
    bot.at(time.time() + 2 * 86_400)
    calls = len(jira.calls)
    bot.at(time.time() + 3 * 86_400)
    assert (bodies(jira), len(jira.calls)) == ([], calls)

    bot.stop()
    monkeypatch.setenv("JIRA_TOKEN", TOKEN)
    bot.stage.settle()
    assert len(bodies(jira)) == 1
    assert not bot.stage.worker.runtime.database.run("SELECT * FROM triage_waiting_looks")


@pytest.mark.parametrize("stranger_may_read", [True, False])
def test_a_token_that_lapses_while_running_is_not_taken_for_a_missing_bug(bot, jira, monkeypatch, stranger_may_read):
    bot.hear(jira.add_issue(KEY, "It fails sometimes."))
    answer = jira.answer

    def as_to_a_stranger(call):
        if call.path.endswith("myself"):
            return jira_error(401, "Client must be authenticated")
        return answer(call) if stranger_may_read and call.method == "GET" else jira_error(404, "No such issue")

    monkeypatch.setattr(jira, "answer", as_to_a_stranger)
    bot.hear(jira.comment(KEY, "/triage"))
    bot.at(time.time() + 70)
    assert bodies(jira) == []

    monkeypatch.setattr(jira, "answer", answer)
    bot.at(time.time() + 130)
    assert len(bodies(jira)) == 1
