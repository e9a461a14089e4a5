"""Tying a failure to a bug, and what later verdicts say of it."""

import json
import os
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.known.parsers import parse_known_request
from bot.index.known.recall import known_issues_of
from bot.model.errors import BadRequest
from bot.model.failure import Failure
from handlers.demo.standins.slack_requests import CHANNEL, USER
from handlers.demo.transcript import words_of
from testbed.slack_requests import click, submission
from tests.features.known.samples import BUG, COMPILE_ERROR, ERROR
from tests.runs import samples as s

DAY = 86_400
RESTRICTED = {"name": "Red Hat Employee"}


def test_a_bug_is_named_in_other_channels_after_a_restart_until_it_is_removed(
    database_url, bot, slack, jira, failed_run, verdict
):
    slack.names[USER] = "Sample Author"
    jira.add_issue(BUG, summary="The widget webhook rejects every spread", status={"name": "POST"})
    added = verdict(f"known add <{failed_run(1)}> https://issues.redhat.com/browse/{BUG}")
    bot.stop()
    jira.down = True

    later = words_of(verdict(failed_run(2), channel="C0OTHER"))
    unrelated = words_of(verdict("error: the chart of the gadget operator is invalid"))
    listed = bot.ask("known list")["text"]
    removed = verdict(f"known remove {BUG.lower()}")

    assert f"Known issue {BUG} (POST)" in added["text"]
    assert f"Known issue {BUG} (POST): The widget webhook rejects every spread." in later
    assert f"It is not your change. Wait for {BUG}." in later
    assert "[Known issue]" not in later
    assert BUG not in unrelated
    assert "added by Sample Author" in listed
    assert f"Removed 1 known issue with {BUG}" in removed["text"]
    assert BUG not in words_of(verdict(ERROR))


def test_the_button_asks_for_the_bug_and_a_second_bug_replaces_the_first(bot, slack, jira, failed_run, verdict):
    jira.add_issue(BUG)
    jira.add_issue("OCPBUGS-42")
    root = verdict(link := failed_run(1))
    bot.send(clicked := click(slack, root, "Known issue"))
    view = slack.views[clicked["trigger_id"]]

    assert "Name one bug" in bot.send(submission(view, bug="the webhook one")).json["errors"]["bug"]
    bot.send(submission(view, bug=f" {BUG}\u00a0"))

    assert f"Known issue {BUG} (New)" in slack.posted(CHANNEL, root)[-1]["text"]
    assert f"Known issue {BUG} (New)" in words_of(verdict(link))
    assert f"in place of {BUG}" in verdict(f"known OCPBUGS-42 {ERROR}")["text"]
    assert BUG not in bot.ask("known list")["text"]


def test_a_closed_bug_lapses_and_a_failure_after_the_fix_is_loud(database_url, bot, jira, failed_run, verdict):
    other = "error: the chart of the gadget operator is invalid"
    for key, error in ((BUG, ERROR), ("OCPBUGS-42", other)):
        jira.add_issue(key)
        verdict(f"known add {error} {key}")
    jira.edit(BUG, at=time.time() - 10 * 3600, status={"name": "Verified"})
    jira.edit("OCPBUGS-42", status={"name": "Closed"}, resolution={"name": "Won't Do"})
    bot.at(time.time() + 1000)

    before, after = (words_of(verdict(failed_run(n, hours_ago=hours))) for n, hours in ((1, 20), (2, 4)))

    assert "after this run started" in before
    assert "/test e2e-aws-ovn · A rerun gets the fix." in before
    assert f"🚨 Failing again after the fix: {BUG} (Verified)" in after
    assert f"reopen {BUG}" in after
    assert "OCPBUGS-42" not in words_of(verdict(other))


def test_an_entry_lapses_after_thirty_quiet_days_which_a_new_failure_restarts(bot, jira, verdict):
    other = "error: the chart of the gadget operator is invalid"
    for key, error in ((BUG, ERROR), ("OCPBUGS-42", other)):
        jira.add_issue(key)
        verdict(f"known add {error} {key}")
    bot.stage.worker.runtime.database.run("UPDATE triage_known SET seen_at = :at", at=time.time() - 29 * DAY)
    verdict(ERROR)
    bot.at(time.time() + 2 * DAY)

    assert BUG in words_of(verdict(ERROR))
    assert "OCPBUGS-42" not in words_of(verdict(other))


def test_a_restricted_bug_stays_out_of_slack(bot, slack, jira, verdict):
    jira.add_issue("OCPBUGS-42", summary="A secret", security=RESTRICTED)
    jira.add_issue(BUG)
    assert "is restricted" in bot.ask(f"known add {ERROR} OCPBUGS-42")["text"]
    verdict(f"known add {ERROR} {BUG}")
    jira.edit(BUG, security=RESTRICTED, summary="A secret")
    bot.at(time.time() + 1000)

    assert "OCPBUGS" not in words_of(verdict(ERROR))
    assert "no known issues" in bot.ask("known list")["text"]
    assert "secret" not in str(slack.messages)


def test_a_triaged_bug_is_recalled_as_probable_unless_restricted_or_removed(database_url, bot, jira, verdict):
    secret = "error: the chart of the gadget operator is invalid"
    bot.hear(
        jira.add_issue(BUG, f"The e2e job fails in CI:\n{{noformat}}\n{ERROR}\n{{noformat}}"),
        jira.add_issue("OCPBUGS-42", f"The e2e job fails in CI:\n{secret}", security=RESTRICTED),
    )
    bot.stop()
    bot.at(time.time())

    assert f"Probably {BUG} (New)" in words_of(verdict(ERROR))
    assert "OCPBUGS" not in words_of(verdict(secret))
    assert f"Probably {BUG}" not in words_of(verdict(BUG))
    assert not bot.stage.worker.runtime.database.run("SELECT * FROM triage_known WHERE bug = 'OCPBUGS-42'")

    verdict(f"known remove {BUG}")
    bot.hear(jira.comment(BUG, "/triage"))
    assert BUG not in words_of(verdict(ERROR))


def test_a_bug_that_only_links_a_run_is_learned_and_is_not_told_of_itself(bot, jira, failed_run, verdict):
    bot.hear(jira.add_issue(BUG, f"The e2e job fails: {failed_run(1)}"))
    bot.at(time.time())
    assert f"Probably {BUG} (New)" in words_of(verdict(failed_run(2)))
    verdict(f"known add {ERROR} {BUG}")
    assert f"{BUG} (New)" not in words_of(verdict(BUG))


def test_a_new_key_version_keys_the_stored_failure_again(database_url, bot, jira, verdict):
    jira.add_issue(BUG)
    verdict(f"known add {ERROR} {BUG}")
    runtime = bot.stage.worker.runtime
    runtime.database.run("UPDATE triage_known SET failure_key = '1-old', key_version = 1")

    found = known_issues_of([Failure(ERROR), Failure("error: the gadget chart is invalid")], runtime.database)
    bot.at(time.time() + 1000)

    assert {failure.error: issue.bug.key for failure, issue in found.items()} == {ERROR: BUG}
    assert [row.key_version > 1 for row in runtime.database.run("SELECT key_version FROM triage_known")] == [True]
    assert BUG in words_of(verdict(ERROR))


def test_a_signatures_bug_gets_its_status(bot, jira, configure, verdict):
    entry = (
        f"name = 's'\npattern = 'replica spread'\nexplanation = 'No spread.'\nexample = 'replica spread'\nbug = '{BUG}'"
    )
    configure(f"[[signatures]]\n{entry}")
    jira.add_issue(BUG, status={"name": "ASSIGNED"})
    bot.at(time.time())
    assert f"Known issue {BUG} (ASSIGNED)" in words_of(verdict(ERROR))


def test_the_command_line_needs_no_jira(database_url, cli, analyze, tmp_path):
    (log := tmp_path / "build.log").write_text(COMPILE_ERROR)
    assert analyze(log)["retest"]["advice"] == "fix"

    added = cli("known", "add", log, BUG)
    report = analyze(log)
    [entry] = map(json.loads, cli("known", "list", "--json").out.splitlines())

    assert "The bug was not checked. Jira is not connected" in added.out
    assert (report["context"], report["retest"]["advice"]) == ([f"Known issue {BUG}."], "wait")
    assert (entry["bug"], entry["error"]) == (BUG, COMPILE_ERROR)
    assert cli("known", "remove", entry["id"]).status == 0
    assert analyze(log)["context"] == []


def test_a_bug_that_was_tied_on_a_pr_does_not_clear_that_pr(cli, analyze, failed_run, sippy, github):
    own, other = (failed_run(number, COMPILE_ERROR) for number in (1, 2))
    cli("known", "add", own, BUG)
    assert [analyze(link)["retest"]["advice"] for link in (own, other)] == ["fix", "wait"]


def test_a_fix_in_another_release_is_no_recurrence(cli, analyze, jira, gcs):
    jira.add_issue(BUG, fixVersions=[{"name": "4.22.0"}])
    jira.edit(BUG, at=1e9, status={"name": "ON_QA"})
    cli("known", "add", "-", BUG, stdin=ERROR)
    files = s.failed_with(s.steps_log(("test", "deploy", ERROR)))
    standings = {}
    for release in ("4.21", "4.22"):
        job = f"periodic-ci-openshift-release-master-nightly-{release}-e2e-aws"
        prowjob = {
            "spec": {"type": "periodic", "job": job},
            "status": {"state": "failure", "startTime": "2026-01-01T00:00:00Z"},
        }
        link = gcs.put_run(f"logs/{job}/1975758174606594048", files | {"prowjob.json": json.dumps(prowjob)})
        [standings[release]] = [one["data"]["standing"] for one in analyze(link)["findings"] if "known" in one["rule"]]
    assert standings == {"4.21": "other-release", "4.22": "after-fix"}


@pytest.mark.parametrize(
    ("text", "bug", "said"),
    [
        ("error: context deadline exceeded", BUG, "too vague"),
        ("all is well", BUG, "no failure"),
        (ERROR, "OCPBUGS-404", "does not exist"),
        (ERROR, "OCPBUG-41", "check the key"),
        (ERROR, "OCPBUGS-42", "closed without a fix"),
        (ERROR, "soon", "Name one bug"),
    ],
)
def test_a_refusal_gives_its_reason(cli, jira, text, bug, said):
    jira.add_issue(BUG)
    jira.add_issue("OCPBUGS-42", status={"name": "Closed"}, resolution={"name": "Duplicate"})
    outcome = cli("known", "add", "-", bug, stdin=text)
    assert outcome.status == 2
    assert said in outcome.err
    assert "OCPBUG" not in cli("known", "list").out


def test_analyze_neither_creates_nor_upgrades_a_database(analyze, cli):
    file = Path(os.environ["DATABASE_URL"].removeprefix("sqlite:///"))
    analyze("-", stdin=ERROR)
    assert cli("known", "list").status == 1
    assert not file.exists()

    file.touch()
    assert analyze("-", stdin=ERROR)["unread"] == []
    assert file.read_bytes() == b""

    file.write_text("not a database" * 100)
    assert analyze("-", stdin=ERROR)["unread"][0]["source"] == "The team's known issues"


@given(
    st.lists(
        st.sampled_from(["add", "remove", "list", "undo", "history", BUG, "ubi-9", "a1b2c3", "\n", "`"])
        | st.text(max_size=9)
    )
)
def test_whatever_is_typed_is_a_whole_request_or_is_refused(words):
    try:
        request = parse_known_request(" ".join(words))
    except BadRequest:
        return
    given = len(list(filter(None, (request.bug, request.text))))
    assert given in {"list": [0], "remove": [1], "add": [2], "undo": [0, 1], "history": [0, 1]}[request.action]
