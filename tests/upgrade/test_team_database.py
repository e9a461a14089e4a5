"""Today's worker on a database that 5fc6bee wrote and left with work unfinished (see write_team_database.py)."""

import json
import time
from collections import Counter
from contextlib import closing

import pytest

from bot.store.database import Database
from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed.slack_requests import USER, channel_message, click, submission
from tests.upgrade import dumps
from tests.upgrade import team_scene as scene


@pytest.fixture
def released():
    with closing(dumps.read_dump("5fc6bee")) as database:
        # These lapse by the real clock.
        database.execute("UPDATE triage_known SET seen_at = ?", [time.time()])
        database.execute("UPDATE triage_corrections SET at = ?", [time.time()])
        database.commit()
        yield database


@pytest.fixture
def upgraded(released, database_url, bot, slack, jira, gcs, github, sippy, configure, monkeypatch):
    """Each case's run link and the watched PR, once the bot has done the work that was left."""
    with closing(Database(database_url)) as database:
        dumps.load(released, database)
    configure(scene.CONFIG, "takeover_seconds = 4\nrequests_per_user_minute = 1000")
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    links, pull = scene.fill(gcs, github)
    pull.status(f"ci/prow/{sample_runs.TARGET}", "failure", links["watched"])
    dumps.restore_services("5fc6bee", slack, jira)
    sippy.answers["/releases"] = {"releases": ["5.0"]}
    jira.form[-1]["required"] = False
    bot.now = scene.UPGRADE
    bot.stage.settle()
    bot.stage.settle()
    return links, pull


def said_in(slack, channel):
    return "\n".join(words_of(m) for m in slack.messages if m["channel"] == channel and m.get("blocks"))


def test_the_dump_holds_a_teams_records_and_its_work_in_flight(released):
    def column(sql):
        return [row[0] for row in released.execute(sql)]

    assert column("SELECT version FROM triage_schema") == [1, 2, 3]
    assert set(column("SELECT source FROM triage_known")) == {"person", "bug", "removed"}
    assert all(column(f"SELECT 1 FROM triage_{name}") for name in ("corrections", "failures_seen", "bug_drafts"))
    assert sorted(column("SELECT kind || (outbox IS NOT NULL) FROM triage_watches")) == ["here0", "pull1"]
    assert dumps.workflows(released, "PENDING") == {"known_command", "known_create_bug", "jira_comment", "watch_sweep"}
    assert dumps.workflows(released, "ENQUEUED") >= {
        *("known_command", "known_mark", "known_offer_bug", "known_create_bug", "known_check_bugs"),
        *("slack_correction", "slack_follow_up", "watch_command", "watch_delivery"),
    }


def test_unfinished_work_finishes_once(upgraded, released, bot, slack, jira):
    statuses = {workflow.workflow_id: workflow.status for workflow in bot.stage.inbox.client.list_workflows()}
    assert {statuses[row[0]] for row in released.execute("SELECT workflow_uuid FROM workflow_status")} == {"SUCCESS"}
    posts = Counter((m["channel"], m.get("thread_ts"), m["text"]) for m in slack.messages)
    assert [post for post, times in posts.items() if times > 1] == []

    expected = {
        "removing": f"Removed 1 known issue with {scene.bug('removing')}",
        "adding": f"Known issue {scene.bug('adding')}",
        "marking": f"Known issue {scene.bug('marking')}",
        "offering": "Here is a report to file",
        "creating": "Filed OCPBUGS-",
        "ordered": "Filed OCPBUGS-",
        "correcting": "will show your correction",
        "watching": "this channel",
        "watched": scene.error("watched"),
    }
    assert [case for case, words in expected.items() if words not in said_in(slack, case)] == []
    assert scene.error("following") in words_of([m for m in slack.messages if m["channel"] == "following"][-1])
    filed = [issue["fields"] for issue in jira.issues.values() if issue["fields"]["labels"]]
    assert sorted(scene.error("ordered") in fields["description"] for fields in filed) == [False, True]
    assert [fields["versions"][0]["name"] for fields in filed if "versions" in fields] == ["5.0"]
    [refusal] = jira.bot_comments(scene.bug("tied"))
    assert refusal["body"].startswith(f"{scene.PRIVATE_REPO} is private")


def test_what_the_team_stored_still_works_and_its_text_stays_private(upgraded, bot, slack, jira, gcs, cli):
    links, pull = upgraded
    cases = ("tied", "pasted", "learned", "removed", "corrected", "seen")
    later = {case: scene.put_run(gcs, case, 100 + number, 1 + number / 10) for number, case in enumerate(cases)}
    for case, link in later.items():
        bot.ask(link, channel=f"later-{case}")
    bot.hear(jira.add_issue("OCPBUGS-100", f"CI fails: {later['pasted']}"))
    listed = words_of(bot.ask("known list"))

    for case in ("tied", "pasted"):
        assert f"Known issue {scene.bug(case)} (New)" in said_in(slack, f"later-{case}")
        assert f"{scene.bug(case)} (New): The bug of {case}" in listed
    assert f"Probably {scene.bug('learned')}" in said_in(slack, "later-learned")
    assert "OCPBUGS" not in said_in(slack, "later-removed")
    assert "needs an override" in said_in(slack, "later-corrected")
    assert "a rerun will fail until" in said_in(slack, "later-pasted")
    assert f"{sample_runs.REPO}#{scene.CASES.index('seen') + 1}" in said_in(slack, "later-seen")
    assert "PLANTED" not in json.dumps([listed, said_in(slack, "later-pasted"), jira.bot_comments("OCPBUGS-100")])
    assert "PLANTED" in cli("known", "list", "--json").out

    bot.ask(f"known remove {scene.bug('tied')}", channel="D0OTHER", user="U0OTHER")
    bot.send(click(slack, slack.posted(USER)[0], "Undo"))
    assert scene.bug("tied") in words_of(bot.ask("known list"))

    offer = slack.posted("offered", slack.posted("offered")[0])[-1]
    bot.send(clicked := click(slack, offer, "Create it"))
    bot.send(submission(slack.views[clicked["trigger_id"]], versions="5.0"))
    assert "Filed OCPBUGS-" in said_in(slack, "offered")

    bot.send(channel_message(slack.say("overheard", links["seen"], user="U0OTHER")))
    assert scene.error("seen") in said_in(slack, "overheard")
    pull.merged, pull.state = True, "closed"
    bot.at(scene.UPGRADE + scene.HOUR)
    assert "was merged" in said_in(slack, "watched")
