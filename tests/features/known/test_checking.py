"""Keeping the bugs' states fresh, and what that and a look-up cost."""

import time
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event

from bot.failures.key import KEY_VERSION
from bot.formats.jira_events import parse_state_change
from bot.index.known.records import SeenFailure
from bot.index.known.store import KnownIssues
from bot.index.runs import Runs
from bot.model.failure import Failure
from bot.store.database import Database
from handlers.demo.standins.jira import jira_error
from handlers.demo.transcript import words_of
from testbed.slack_requests import command
from tests.features.known.samples import BUG, ERROR, OTHER_ERROR

DAY = 86_400
EMBARGOED = {"name": "Embargoed"}


def refuse(jira, status, refused):
    route = jira._route
    jira._route = lambda call, path: jira_error(status, "No") if refused(path) else route(call, path)


@pytest.mark.parametrize(("status", "is_named"), [(403, False), (400, True)])
def test_one_bug_that_cannot_be_read_does_not_stop_the_others(bot, jira, verdict, status, is_named):
    for key, error in ((BUG, ERROR), ("OCPBUGS-42", OTHER_ERROR)):
        jira.add_issue(key)
        verdict(f"known add {error} {key}")
    refuse(jira, status, lambda path: path[:2] == ["issue", BUG])
    jira.edit("OCPBUGS-42", security=EMBARGOED)
    bot.at(time.time() + 1000)

    assert (BUG in words_of(verdict(ERROR))) == is_named
    assert "OCPBUGS" not in words_of(verdict(OTHER_ERROR))


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_token_hides_nothing(bot, jira, verdict, status):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}")
    refuse(jira, status, lambda path: True)
    bot.at(time.time() + 1000)

    assert f"Known issue {BUG} (New)" in words_of(verdict(ERROR))


def test_webhooks_hide_a_bug_at_once_and_bring_it_back(database_url, bot, jira, verdict):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}")
    restricted, jira.down = jira.edit(BUG, security=EMBARGOED), True
    bot.hear(restricted)
    assert BUG not in words_of(verdict(ERROR))

    bot.stop()
    jira.down = False
    bot.hear(jira.edit(BUG, security=None, status={"name": "POST"}))
    assert f"{BUG} (POST)" in words_of(verdict(ERROR))
    bot.hear(restricted)  # delivered again, late
    assert f"{BUG} (POST)" in words_of(verdict(ERROR))


@pytest.mark.parametrize("how", ["deleted", "moved", "automation", "look"])
def test_any_news_of_a_bug_that_is_no_longer_public_hides_it(bot, jira, verdict, how):
    created = jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}")
    jira.edit(BUG, security=EMBARGOED)
    move = {"issue": {"key": "SECRET-1"}, "changelog": {"items": [{"field": "Key", "fromString": BUG}]}}
    webhooks = {
        "deleted": created | {"webhookEvent": "jira:issue_deleted"},
        "moved": created | {"webhookEvent": "jira:issue_updated"} | move,
        "automation": {"issue": {"key": BUG}},
        "look": created,
    }
    bot.hear(webhooks[how])

    assert BUG not in words_of(verdict(ERROR))


def test_a_check_dated_by_a_fast_clock_does_not_put_off_the_next(bot, jira, verdict):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}")
    bot.at(time.time() + 3 * DAY)
    jira.edit(BUG, security=EMBARGOED)
    bot.at(time.time() + 1000)

    assert BUG not in words_of(verdict(ERROR))


def test_adding_entries_during_a_check_reads_no_bug_twice(database_url, bot, slack, jira):
    def error(number):
        return f"error: the widget{'abcdefgh'[number % 8]}{'abcdefgh'[number // 8]} controller rejected its manifest"

    bot.now = time.time()
    for number in range(1, 44):
        jira.add_issue(f"OCPBUGS-{number}")
    # Before the worker starts, or its one check of this quarter of an hour may begin with only some of the entries.
    with closing(Database(database_url)) as database:
        database.prepare()
        store = KnownIssues(database)
        for number in range(1, 41):
            store.tie(SeenFailure(Failure(error(number)), "A title"), f"OCPBUGS-{number}", "someone", time.time())
    for number in range(41, 44):
        bot.stage.worker.submit_due()
        bot.stage.slack(command(slack, f"known add {error(number)} OCPBUGS-{number}"))
        time.sleep(0.2)
    bot.stage.settle()

    reads = Counter(call.path for call in jira.calls if "/issue/" in call.path)
    assert (len(reads), set(reads.values())) == (43, {1})
    assert len(bot.stage.inbox.client.list_workflows(name="known_check_bugs")) == 1


def test_a_verdicts_look_ups_do_not_grow_with_the_tables(tmp_path):
    """The work is counted in SQLite's instructions."""

    def instructions(rows):
        with closing(Database(f"sqlite:///{tmp_path}/{rows}")) as database:
            database.prepare()
            numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) SELECT"
            database.run(f"INSERT INTO triage_known {numbers} i, 'B-1', {KEY_VERSION}, '', 'person', '', 1, 1 FROM n")
            failures = f"i % 50, i, 'lead', {KEY_VERSION}, 1, '', '', '', 0, '', ''"
            database.run(f"INSERT INTO triage_run_failures {numbers} {failures} FROM n")
            counted = []
            event.listen(
                database.engine, "checkout", lambda link, *_: link.set_progress_handler(lambda: counted.append(1), 1)
            )
            assert KnownIssues(database).with_keys({"new"}) == []
            assert Runs(database).sightings("new") == []
            return len(counted)

    assert 0 < instructions(2000) < 2 * instructions(20)


_VALUES = st.sampled_from([None, "", BUG, "security", "Key", "jira:issue_updated", "jira:issue_deleted", 7])
_NAMES = st.sampled_from(["webhookEvent", "issue", "key", "fields", "changelog", "items", "field", "fromString", "to"])
_JSON = st.recursive(_VALUES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=4))


@given(st.dictionaries(_NAMES, _JSON))
def test_any_webhook_names_only_well_formed_issues(payload):
    assert set(parse_state_change(payload).keys) <= {BUG, "7"}
