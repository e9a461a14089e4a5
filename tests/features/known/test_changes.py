"""The history of the known issues, who hears of a change, and undoing one."""

import json
import time
from contextlib import closing

from bot.failures.key import failure_key
from bot.index.known.records import KnownBug, KnownIssue, SeenFailure
from bot.index.known.store import KnownIssues
from bot.model.failure import Failure
from bot.store.conversations import Conversations
from bot.store.database import Database
from bot.store.retention import LONG_SECONDS, forget_before
from handlers.demo.standins.slack_requests import USER
from handlers.demo.transcript import words_of
from testbed.slack_requests import click
from tests.features.known.samples import BUG, ERROR, OTHER_ERROR

TEAM, ELSEWHERE, STRANGER, OTHER_BUG = "C0TEAM", "D0STRANGER", "U0STRANGER", "OCPBUGS-42"


def test_a_replacement_made_elsewhere_is_told_and_undone_once(database_url, bot, slack, jira, verdict):
    slack.names[STRANGER] = "Sample Stranger"
    jira.add_issue(BUG)
    jira.add_issue(OTHER_BUG)
    verdict(f"known add {ERROR} {BUG}", TEAM)
    bot.ask(f"known add error: PLANTED: {ERROR.removeprefix('error: ')} {OTHER_BUG}", channel=ELSEWHERE, user=STRANGER)

    _, notice = slack.posted(TEAM)
    assert f"Sample Stranger replaced known issue {BUG} with {OTHER_BUG}, for" in words_of(notice)
    bot.send(click(slack, notice, "Undo"))
    again = bot.privately(click(slack, notice, "Undo"))
    history = words_of(bot.ask(f"known history {BUG}", channel=TEAM)).splitlines()

    assert f"restored known issue {BUG} in place of {OTHER_BUG}" in words_of(slack.posted(TEAM, notice)[-1])
    assert "already as they were" in again["text"]
    assert f"restored known issue {BUG}" in words_of(slack.posted(ELSEWHERE)[-1])
    assert f"Known issue {BUG}" in words_of(verdict(ERROR))
    assert all(deed in row for deed, row in zip(("restored", "replaced", "added"), history[1:4], strict=True))
    seen_by_team = json.dumps([history, [message for message in slack.messages if message["channel"] == TEAM]])
    assert ("PLANTED" in seen_by_team, ELSEWHERE in seen_by_team) == (False, False)


def test_confirming_an_entry_does_not_silence_its_channel(bot, slack, jira, verdict):
    jira.add_issue(BUG)
    for error in (ERROR, OTHER_ERROR):
        verdict(f"known add {error} {BUG}", TEAM)
    bot.ask(f"known add {ERROR} {BUG}", channel=ELSEWHERE, user=STRANGER)
    assert len(slack.posted(TEAM)) == 2

    bot.ask(f"known remove {BUG}", channel=ELSEWHERE, user=STRANGER)
    assert f"removed known issue {BUG}, for 2 failures" in words_of(slack.posted(TEAM)[2])
    bot.ask("known undo", channel=ELSEWHERE, user=STRANGER)
    assert words_of(bot.ask("known list", channel=TEAM)).count(f"added by {USER}") == 2


def test_a_change_in_the_channel_itself_needs_no_notice(bot, slack, jira, verdict):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}", TEAM)
    bot.ask(f"known remove {BUG}", channel=TEAM, user=STRANGER)

    assert len(slack.messages) == 2
    assert "You have changed no known issue" in bot.ask("known undo", user="U0THIRD")["text"]


def test_the_command_lines_changes_are_recorded_and_told(bot, slack, jira, cli, verdict):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}", TEAM)
    cli("known", "remove", BUG)
    bot.at(time.time())
    removal, addition = map(json.loads, cli("known", "history", "--json").out.splitlines())

    assert f"on the command line, removed known issue {BUG}" in words_of(slack.posted(TEAM)[-1])
    assert (removal["removed"][0]["bug"], addition["user"], addition["channel"]) == (BUG, USER, TEAM)
    assert f"restored known issue {BUG}" in cli("known", "undo", removal["id"]).out
    assert f"removed known issue {BUG}" in cli("known", "undo", addition["id"]).out
    assert "no known issues" in cli("known", "list").out
    assert cli("known", "undo", "abcdef012345").status == 2


def test_the_history_does_not_name_a_bug_that_has_been_restricted(bot, jira, verdict):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}")
    bot.hear(jira.edit(BUG, security={"name": "Embargoed"}))

    assert "added known issue (restricted)" in words_of(bot.ask("known history"))


def test_a_replacement_holds_after_the_clock_is_set_back(bot, jira, verdict):
    jira.add_issue(BUG)
    jira.add_issue(OTHER_BUG)
    verdict(f"known add {ERROR} {BUG}")
    bot.now = time.time() - 120
    verdict(f"known add {ERROR} {OTHER_BUG}")

    assert (BUG in (said := words_of(verdict(ERROR))), OTHER_BUG in said) == (False, True)
    assert "replaced" in words_of(bot.ask("known history")).splitlines()[1]


def test_an_id_names_one_entry_and_a_short_one_that_fits_two_is_refused(database_url, cli):
    with closing(Database(database_url)) as database:
        database.prepare()
        store, seen = KnownIssues(database), SeenFailure(Failure(ERROR), "No spread")
        store.tie(seen, BUG, USER, time.time())
        store.learn(seen, OTHER_BUG, time.time())
        short = failure_key(seen.failure)[-6:]

        assert "2 known issues have ids that start with" in cli("known", "remove", short).err
        cli("known", "remove", json.loads(cli("known", "list", "--json").out)["id"])
        assert [issue.bug.key for issue in store.every()] == [OTHER_BUG]
        assert cli("known", "remove", short).status == 0


def test_the_history_and_the_conversations_are_forgotten_a_year_after_the_rest(database_url, cli):
    cli("known", "add", "-", BUG, stdin=ERROR)
    with closing(Database(database_url)) as database:
        Conversations(database).note_words(TEAM)

        def kept(cutoff):
            forget_before(database, cutoff)
            return [len(database.run(f"SELECT 1 FROM triage_{name}")) for name in ("known_changes", "conversations")]

        assert kept(time.time() + LONG_SECONDS - 60) == [1, 1]
        assert kept(time.time() + LONG_SECONDS + 60) == [0, 0]


def test_ids_differ_where_the_keys_end_alike():
    issues = (KnownIssue(f"2-{n:010x}abcdef", KnownBug(BUG), SeenFailure(Failure(), ""), "person") for n in range(500))
    assert len({issue.id for issue in issues}) == 500
