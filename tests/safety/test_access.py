"""What the bot refuses to take, read or repeat."""

import hashlib
import hmac
import json

import pytest

from bot.model.errors import Denied
from handlers.demo import sample_runs
from handlers.demo.standins.jira import signed_webhook
from handlers.demo.transcript import words_of
from handlers.web import BODY_LIMIT
from testbed.slack_requests import CHANNEL

STAFF = {"type": "group", "value": "Red Hat Employee"}


def test_a_private_bucket_is_refused_even_if_it_is_listed(gcs, configure, make_sources):
    configure('[prow]\nbuckets = ["ours"]\nprivate_buckets = ["ours"]')

    with pytest.raises(Denied):
        make_sources().gcs.files("ours", "logs")
    assert gcs.calls == []


def test_an_unlisted_bucket_is_not_asked(gcs, cli):
    link = gcs.put_run("logs/job/2000000000000000000", {"build-log.txt": "error: it broke"}, bucket="theirs")

    assert cli("analyze", link).status == 1
    assert gcs.calls == []


def test_a_path_in_slack_is_just_text(bot, slack, tmp_path):
    log = tmp_path / "build-log.txt"
    log.write_text(sample_runs.no_lease(1_780_000_000)["build-log.txt"])

    answers = [bot.ask(str(log)), *slack.messages]
    assert any(answers)
    assert "aws-quota-slice" not in json.dumps(answers)


def test_an_unset_jira_secret_opens_nothing(bot, jira, monkeypatch):
    monkeypatch.delenv("JIRA_WEBHOOK_SECRET")
    monkeypatch.setenv("JIRA_AUTOMATION_TOKEN", "sample-automation-token")
    body = json.dumps(jira.add_issue("OCPBUGS-1")).encode()
    headers = {"X-Hub-Signature": "sha256=" + hmac.new(b"", body, hashlib.sha256).hexdigest()}

    assert bot.stage.http.post("/jira/webhook", data=body, headers=headers).status_code == 401


def test_a_body_past_the_limit_is_refused(bot, jira):
    body, headers = signed_webhook(jira.add_issue("OCPBUGS-1") | {"padding": "x" * BODY_LIMIT})

    assert bot.stage.http.post("/jira/webhook", data=body, headers=headers).status_code == 413


def test_a_run_linked_in_a_restricted_comment_is_not_repeated(bot, slack, jira, run_link):
    jira.add_issue("OCPBUGS-1", "The e2e job fails.")
    jira.comment("OCPBUGS-1", run_link, visibility=STAFF)
    bot.ask("OCPBUGS-1")

    [root] = slack.posted(CHANNEL)
    assert "aws-quota-slice" not in words_of(root)


def test_a_restriction_put_on_our_comment_survives_an_edit(jira, make_sources):
    jira.add_issue("OCPBUGS-1")
    client = make_sources().jira
    client.put_comment("OCPBUGS-1", "marker", "first marker", None, lambda _: True)
    jira.bot_comments("OCPBUGS-1")[0]["visibility"] = STAFF

    assert not client.put_comment("OCPBUGS-1", "marker", "second marker", None, lambda _: True)
    [comment] = jira.bot_comments("OCPBUGS-1")
    assert (comment["body"], comment["visibility"]) == ("second marker", STAFF)
