import json
import time

import pytest

from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed import slack_requests as requests
from testbed.slack_requests import CHANNEL

LEASE_ERROR = 'failed to acquire lease for "aws-quota-slice"'


def test_a_command_gets_one_root_that_is_edited_into_the_verdict(bot, slack, run_link, database_url):
    assert bot.ask(run_link) is None

    [root] = slack.posted(CHANNEL)
    assert root["edits"][0]["was"].startswith(f"Looking at {sample_runs.JOB}")
    assert LEASE_ERROR in words_of(root)
    assert "Next: /test e2e-aws-ovn" in words_of(root)
    assert f"{run_link.partition('/view/gs/')[2]}/build-log.txt" in json.dumps(root["blocks"])
    assert "still looking" not in json.dumps(root["blocks"])


def test_detail_and_the_timeline_go_in_the_thread(bot, slack, outage_link, database_url):
    bot.ask(outage_link)

    [root] = slack.posted(CHANNEL)
    *detail, picture = slack.posted(CHANNEL, root)
    assert sample_runs.TEST in words_of(root)
    assert "oc can list builds" not in words_of(root)
    assert sample_runs.NODE in "".join(map(words_of, detail))
    assert slack.uploads[picture["files"][0]["id"]]["data"].startswith(b"\x89PNG")


def test_a_failed_upload_does_not_lose_the_text(bot, slack, outage_link):
    slack.errors["files.getUploadURLExternal"] = "missing_scope"
    bot.ask(f"intervals {outage_link} serve endpoints")

    [root] = slack.posted(CHANNEL)
    assert sample_runs.NODE in words_of(root)
    assert "could not be uploaded" in slack.posted(CHANNEL, root)[-1]["text"]


def test_a_real_run_is_triaged_through_the_bucket(bot, slack, gcs, shared):
    [folder] = (shared / "corpus/runs").glob("*/logs/*-4.22-e2e-gcp-ovn-serial/2037307494048468992")
    gcs.page_size = 1
    gcs.put_run(f"logs/{folder.parent.name}/{folder.name}", folder)
    old_bucket = f"https://prow.ci.openshift.org/view/gs/test-platform-results/logs/{folder.parent.name}/{folder.name}"
    bot.ask(f"<{old_bucket}|this job>")

    [root] = slack.posted(CHANNEL)
    assert "Could not resolve host" in words_of(root)
    assert "/test" not in words_of(root)


def test_the_first_verdict_does_not_wait_for_context(bot, slack, sippy, outage_link):
    with sippy.lock:
        bot.stage.slack(requests.command(slack, outage_link))
        deadline = time.monotonic() + 60
        while not any(sample_runs.TEST in message["text"] for message in slack.posted(CHANNEL)):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert "still looking" in json.dumps(slack.posted(CHANNEL)[0]["blocks"])
        sippy.down = True
    bot.stage.settle()

    [root] = slack.posted(CHANNEL)
    assert "Sippy is not answering" in "".join(map(words_of, slack.posted(CHANNEL, root)))


def test_a_mention_is_answered_in_its_thread_once(bot, slack, run_link, database_url):
    parent = slack.say(CHANNEL, "CI is red again")
    asking = slack.say(CHANNEL, f"<@U0BOT> why did <{run_link}> fail?", thread_ts=parent["ts"])
    bot.send(requests.mention(asking))
    bot.send(requests.mention(asking))

    assert slack.posted(CHANNEL) == []
    assert sum(LEASE_ERROR in words_of(reply) for reply in slack.posted(CHANNEL, parent)) == 1


@pytest.mark.parametrize("words", ["", "why did this fail?", "triage", "retest", "cc <@U0ALICE>"])
def test_a_mention_without_a_link_asks_about_the_threads_first_message(bot, slack, run_link, words):
    alert = slack.say(CHANNEL, "Job failed", attachments=[{"title": "View logs", "title_link": run_link}])
    bot.send(requests.mention(slack.say(CHANNEL, f"<@U0BOT> {words}", thread_ts=alert["ts"])))

    assert LEASE_ERROR in words_of(slack.posted(CHANNEL, alert)[0])


def test_a_direct_message_is_answered(bot, slack, run_link):
    asking = slack.say("D0DIRECT", run_link)
    bot.send(requests.mention(asking, type="message", channel_type="im"))

    assert LEASE_ERROR in words_of(slack.posted("D0DIRECT", asking)[0])


@pytest.mark.parametrize("other", [{"bot_id": "B9"}, {"subtype": "message_changed"}, {"edited": {"ts": "1.1"}}])
def test_bots_and_edits_are_not_answered(bot, slack, run_link, other):
    bot.send(requests.mention(slack.say(CHANNEL, f"<@U0BOT> {run_link}"), **other))

    assert slack.calls == []


def test_the_shortcut_finds_a_link_that_is_only_in_the_blocks(bot, slack, run_link):
    button = {"type": "button", "text": {"type": "plain_text", "text": "Logs"}, "url": run_link}
    alert = slack.say(CHANNEL, "", blocks=[{"type": "actions", "elements": [button]}])
    bot.send(requests.shortcut(slack, alert))

    assert LEASE_ERROR in words_of(slack.posted(CHANNEL, alert)[0])


@pytest.mark.parametrize(
    ("error", "said"),
    [("not_in_channel", "/invite @ci-triage"), ("channel_not_found", "/invite"), ("is_archived", "cannot post here")],
)
def test_where_it_cannot_post_it_answers_privately(bot, slack, run_link, error, said):
    slack.closed[CHANNEL] = error
    answer = bot.ask(run_link)

    assert LEASE_ERROR in words_of(answer)
    assert said in words_of(answer)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("https://prow.ci.openshift.org/view/gs/test-platform-results/logs/job/123", "archived"),
        ("https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/job/123", "expired"),
        ("https://prow.ci.openshift.org/view/gs/someone-elses/logs/job/123", "prow.buckets"),
        ("https://example.com/build/5", "not a link the bot knows"),
        ("OCPBUGS-5", "Jira is not connected"),
        ("/etc/hostname", "Nothing in this text"),
    ],
)
def test_what_cannot_be_read_gets_one_clear_sentence(bot, slack, text, said):
    bot.ask(text)

    [root] = slack.posted(CHANNEL)
    assert said in words_of(root)


def test_log_text_stays_text_and_credentials_are_masked(bot, slack, gcs):
    started = time.time() - 3 * 3600
    hostile = "<!channel> <@U1> ``` *x* &lt; token=ghp_" + "a1" * 18
    log = sample_runs.no_lease(started)["build-log.txt"].replace("resources not found", hostile)
    bot.ask(sample_runs.put_run(gcs, 9, started, {"build-log.txt": log}))

    [root] = slack.posted(CHANNEL)
    assert "<!channel> <@U1> ``` *x* &lt; token=[masked]" in words_of(root)
    assert "<" not in root["text"]
    assert "ghp_" not in json.dumps([call.body.decode() for call in slack.calls])
    parsed = [e["text"] for block in root["blocks"] for e in block["elements"] if e["type"] == "mrkdwn"]
    assert parsed == ["For <@U0ASKER>"]


def test_pasted_text_is_triaged_as_slack_sends_it(bot, slack):
    bot.ask("```error: could not run steps: failed to acquire lease for “aws-quota-slice”:\xa0resources not found```")

    assert "CI infrastructure" in words_of(slack.posted(CHANNEL)[0])


def test_a_pr_with_120_statuses_and_15_failed_jobs_fits(bot, slack, gcs, github):
    pull = github.add_pull(f"{sample_runs.ORG}/{sample_runs.REPO}", 7, sha=sample_runs.SHA)
    for number in range(105):
        pull.status(f"ci/prow/green-{number}", "success")
    for number in range(15):
        log = f"error: widget {'abcdefghijklmno'[number] * 40} could not be frobnicated because {'it is odd ' * 25}\n"
        path = f"pr-logs/pull/sample-org_sample-operator/7/pull-ci-red-{number}-job/{number + 1}"
        link = gcs.put_run(path, {"build-log.txt": log, "finished.json": '{"passed": false, "result": "FAILURE"}'})
        pull.status(f"ci/prow/red-{number}-job", "failure", link)
    bot.ask(pull.url)

    [root] = slack.posted(CHANNEL)
    said = "\n".join(map(words_of, [root, *slack.posted(CHANNEL, root)]))
    assert [number for number in range(15) if f"red-{number}-job" not in said] == []
    assert "did not fit" not in said
