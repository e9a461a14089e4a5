import json
import logging
import time
from importlib.resources import files

import pytest

from handlers.demo import sample_runs
from handlers.demo.standins.jira import signed_webhook
from handlers.demo.standins.server import HttpAnswer
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL
from tests.features.regression.forms import FORMS, WITH_COUNTS

KEY = "OCPBUGS-1"
BUG = files("handlers.demo").joinpath("sample_bug.txt").read_text()
STAFF = {"type": "group", "value": "Red Hat Employee"}

both_jiras = pytest.mark.parametrize("jira", ["cloud", "data center"], indirect=True)


def bodies(jira, key=KEY):
    return [comment["body"] for comment in jira.bot_comments(key)]


@both_jiras
def test_a_new_bug_gets_one_comment_that_later_edits_update(bot, jira, database_url):
    created = jira.add_issue(KEY, BUG)
    bot.hear(created, created)
    [first] = bodies(jira)
    assert first.startswith("*A real regression.* 7 of 40 runs failed")
    assert "failed to renew lease" in first

    writes = len(jira.writes)
    bot.hear(*jira.fired, jira.edit(KEY, labels=["x"]), jira.edit(KEY, summary="Reworded"))
    assert len(jira.writes) == writes

    bot.hear(jira.edit(KEY, description=BUG.replace("Failures: 7", "Failures: 17").replace("82.50", "66.00")))
    [second] = bodies(jira)
    assert "17 of 50 runs failed" in second
    bot.hear(*jira.fired)
    assert len(jira.writes) == writes + 1


@both_jiras
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_bug_form_is_read(bot, jira, line_end):
    bot.hear(*(jira.add_issue(f"OCPBUGS-{ord(form)}", text.replace("\n", line_end)) for form, text in FORMS.items()))

    for form in WITH_COUNTS:
        assert ["6 of 40 runs failed" in body for body in bodies(jira, f"OCPBUGS-{ord(form)}")] == [True], form


def test_a_description_in_adf_gives_the_same_comment(bot, jira):
    def paragraph(text):
        lines = [node for line in text.splitlines() for node in ({"type": "text", "text": line}, {"type": "hardBreak"})]
        return {"type": "paragraph", "content": lines}

    opening, name, sample, base = BUG.split("\n\n")[:4]
    code = {"type": "codeBlock", "content": [{"type": "text", "text": name[len("{code:none}") : -len("{code}")]}]}
    document = {"type": "doc", "version": 1, "content": [paragraph(opening), code, paragraph(sample), paragraph(base)]}
    bot.hear(jira.add_issue(KEY, document), jira.add_issue("OCPBUGS-2", "\n\n".join([opening, name, sample, base])))

    assert bodies(jira)[0].rpartition("\n")[0] == bodies(jira, "OCPBUGS-2")[0].rpartition("\n")[0]


@both_jiras
def test_a_bug_with_only_a_job_link_gets_the_verdict_and_the_picture(bot, jira, outage_link):
    jira.fail("POST /", "drop", "drop")
    bot.hear(jira.add_issue(KEY, f"Seen in [this run|{outage_link}]."))

    [body] = bodies(jira)
    assert r"\[sig-network\] Services should serve endpoints" in body
    assert [item["filename"][-4:] for item in jira.issues[KEY]["fields"]["attachment"]] == [".png"]


@pytest.mark.parametrize(
    "description",
    [
        None,
        "The console's save button is the wrong shade of blue.",
        "Steps to reproduce:\n1. Click save\n\nActual results:\nError: the form cannot be saved",
        "https://prow.ci.openshift.org/view/gs/test-platform-results/logs/job/123",
        "A customer's install stops with:\nlevel=error msg=Throttling: Rate exceeded",
        FORMS["A"],
    ],
)
def test_nothing_useful_means_no_comment(bot, jira, description):
    bot.hear(jira.add_issue(KEY, description))

    assert jira.writes == []


def test_a_bug_with_only_quoted_ci_logs_hears_of_them_only_on_asking(bot, jira):
    bot.hear(jira.add_issue(KEY, "Our e2e job stops:\n{code}\nlevel=error msg=Throttling: Rate exceeded\n{code}"))
    assert jira.writes == []

    bot.hear(jira.comment(KEY, "/triage"))
    assert "Throttling: Rate exceeded" in bodies(jira)[0]


def test_other_projects_and_other_bots_are_ignored(bot, jira):
    jira.add_issue(KEY, BUG)
    bot.hear(
        jira.add_issue("OTHER-1", BUG),
        jira.comment(KEY, "This bug has been triaged to one or more component readiness regressions.", "sippy"),
        jira.comment(KEY, "{quote}\n/triage\n{quote}\n{noformat}\n/triage\n{noformat}", "echo-bot"),
        jira.comment(KEY, "/triage accepted"),
    )

    assert jira.calls == []


@both_jiras
def test_a_triage_line_asks_again(bot, jira, run_link):
    bot.hear(jira.add_issue(KEY, "It fails sometimes."))
    bot.hear(jira.comment(KEY, "/triage"))
    assert "Nothing in this text" in bodies(jira)[0]

    jira.comment(KEY, f"Here it is: {run_link}")
    asking = jira.comment(KEY, "Thanks!\r\n/triage\xa0")
    bot.hear(asking, asking)

    [body] = bodies(jira)
    assert "failed to acquire lease" in body


@both_jiras
def test_a_reply_keeps_the_restriction_and_leaks_nothing(bot, jira, slack, outage_link):
    bot.hear(jira.add_issue(KEY, BUG))
    attached = len(jira.issues[KEY]["fields"]["attachment"])
    bot.hear(jira.comment(KEY, f"/triage {outage_link}", visibility=STAFF | {"identifier": "0a1b"}))
    bot.hear(jira.comment(KEY, "/triage"))
    bot.ask(KEY)

    public, restricted = jira.bot_comments(KEY)
    assert restricted["visibility"] == STAFF
    assert "serve endpoints" in restricted["body"]
    assert "serve endpoints" not in public["body"] + json.dumps(slack.messages)
    assert len(jira.issues[KEY]["fields"]["attachment"]) == attached


def test_a_restriction_that_jira_refuses_is_never_dropped(bot, jira, run_link):
    jira.add_issue(KEY, "It fails sometimes.")
    bot.hear(jira.comment(KEY, f"/triage {run_link}", visibility={"type": "group", "value": "Security"}))

    assert len(jira.writes) == 1
    assert bodies(jira) == []


def test_slack_gets_a_public_bug_but_not_a_restricted_one(bot, jira, slack):
    jira.add_issue(KEY, BUG)
    jira.add_issue("OCPBUGS-2", BUG, security={"name": "Red Hat Employee"})
    jira.add_issue("SECRET-1", BUG)
    for text in ("is OCPBUGS-1 still failing?", "https://issues.redhat.com/browse/OCPBUGS-2", "secret-1"):
        bot.ask(text)

    public, restricted, other = map(words_of, slack.posted(CHANNEL))
    assert "7 of 40" in public
    assert restricted == "OCPBUGS-2 is restricted, so it is not repeated here; comment /triage on the bug itself."
    assert "reads only OCPBUGS" in other


@both_jiras
def test_faults_and_a_long_discussion_double_nothing(bot, jira, database_url):
    created = jira.add_issue(KEY, BUG)
    jira.page_size = 2
    for number in range(5):
        jira.comment(KEY, f"Remark {number}")
    jira.fail("serverInfo", 503)
    jira.fail("POST /", 429, 500, "drop")
    bot.hear(created)

    assert len(bodies(jira)) == 1


def test_a_copy_of_our_marker_in_anothers_comment_is_not_trusted(bot, jira):
    bot.hear(jira.add_issue(KEY, BUG))
    [ours] = jira.comments[KEY]
    jira.comments[KEY].clear()
    jira.comment(KEY, ours["body"], "impostor")
    bot.hear(jira.comment(KEY, "/triage"))

    assert len(bodies(jira)) == 1


def test_labels_are_added_only_when_configured_and_only_once(bot, jira, configure):
    bot.hear(jira.add_issue(KEY, BUG, labels=["theirs"]))
    assert "label component-regression" in bodies(jira)[0]
    assert jira.issues[KEY]["fields"]["labels"] == ["theirs"]

    bot.stop()
    configure('[jira]\napply_labels = ["component-regression"]')
    bot.hear(jira.comment(KEY, "/triage"))
    assert jira.issues[KEY]["fields"]["labels"] == ["theirs", "component-regression"]

    bot.hear(jira.edit(KEY, labels=["theirs"]), jira.comment(KEY, "/triage"))
    assert jira.issues[KEY]["fields"]["labels"] == ["theirs"]


def test_a_dry_run_logs_the_comment(bot, jira, configure, caplog):
    configure('[jira]\ndry_run = true\napply_labels = ["component-regression"]')
    caplog.set_level(logging.INFO, "bot")
    bot.hear(jira.add_issue(KEY, BUG))

    assert jira.writes == []
    assert "7 of 40 runs failed" in caplog.text


def test_a_dry_run_does_not_log_a_restricted_bug(bot, jira, configure, caplog):
    configure("[jira]\ndry_run = true")
    caplog.set_level(logging.INFO, "bot")
    bot.hear(jira.add_issue(KEY, BUG, security={"name": "Embargoed"}))

    assert "(restricted)" in caplog.text
    assert "7 of 40" not in caplog.text


@pytest.mark.parametrize("asked", ["Acme/secret/pull/1", "acme/old/pull/1", "acme/old/issues/2"])
def test_a_private_repo_is_repeated_only_in_a_restricted_comment(bot, jira, github, configure, monkeypatch, asked):
    configure('[github]\nprivate_repos = ["acme/secret"]')
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.private.add(github.add_pull("acme/secret", 1).repo)
    github.add_issue("acme/secret", 2, "Broken", body="error: lookup launch.example.com: no such host")
    answer = github.answer

    def renamed(call):
        moved = HttpAnswer(301, headers={"Location": github.url + call.path.replace("/old", "/secret")})
        return moved if "/old" in call.path else answer(call)

    monkeypatch.setattr(github, "answer", renamed)
    jira.add_issue(KEY, "It fails sometimes.")
    bot.hear(jira.comment(KEY, f"/triage https://github.com/{asked}"))
    bot.hear(jira.comment(KEY, f"/triage https://github.com/{asked}", visibility=STAFF))

    public, restricted = jira.bot_comments(KEY)
    assert public["body"].startswith(f"{asked.rsplit('/', 2)[0]} is private")
    assert restricted["visibility"] == STAFF
    assert "is private" not in restricted["body"]
    assert ("launch.example.com" if "issues" in asked else "acme/secret/pull/1") in restricted["body"]


def test_a_bug_filed_during_an_outage_gets_its_comment_the_next_day(bot, jira, gcs, run_link):
    gcs.down = True
    bot.hear(jira.add_issue(KEY, run_link))
    assert bodies(jira) == []

    gcs.down = False
    bot.at(time.time() + 86_400)
    assert "failed to acquire lease" in bodies(jira)[0]


def test_a_wrong_signature_gets_401_and_a_wrong_body_400(bot, jira):
    created = jira.add_issue(KEY, BUG)
    body, headers = signed_webhook(created)

    def post(data, sent):
        return bot.stage.http.post("/jira/webhook", data=data, headers=sent)

    assert post(*signed_webhook(created, "guess")).status_code == 401
    assert post(body + b" ", headers).status_code == 401
    assert post(body, {}).status_code == 401
    assert post(body, {"X-Triage-Token": ""}).status_code == 401
    assert "names no issue" in post(*signed_webhook({"issue": {"key": "../../myself"}})).text
    assert post(*signed_webhook([1])).status_code == 400
    bot.stage.settle()
    assert jira.calls == []


@pytest.mark.parametrize("payload", [{"issue": {"key": KEY}}, {"id": 10000, "key": KEY}, {"issue": {"id": 10000}}])
def test_an_automation_rule_is_taken_with_the_shared_token(bot, jira, monkeypatch, payload):
    monkeypatch.setenv("JIRA_AUTOMATION_TOKEN", "shared-token")
    jira.add_issue(KEY, BUG)
    statuses = [
        bot.stage.http.post("/jira/webhook", json=payload, headers={"X-Triage-Token": token}).status_code
        for token in ("guess", "shared-token", "shared-token")
    ]
    bot.stage.settle()

    assert statuses == [401, 200, 200]
    assert len(bodies(jira)) == 1


def test_real_webhook_payloads_are_understood(bot, jira, shared, configure):
    configure('[jira]\nprojects = ["TES", "IDT", "PRJA", "PRJX", "KT"]')
    answers = {
        path.stem: bot.stage.jira(json.loads(path.read_text())).text for path in (shared / "services/jira").iterdir()
    }
    bot.stage.settle()

    saved = {"webhook-cloud-issue-created", "webhook-cloud-issue-updated-description"}
    assert answers == {name: "Saved." if name in saved else "Ignored." for name in answers}


@both_jiras
def test_polling_keeps_its_place_across_a_restart(bot, jira, configure, database_url):
    configure('[jira]\npoll_jql = "project = OCPBUGS ORDER BY key"')
    jira.page_size = 2
    jira.add_issue("OCPBUGS-9", BUG, updated="2020-01-01T00:00:00.000+0000")
    bot.at(time.time() - 3 * 3600)
    bot.stop()

    two_hours_ago = sample_runs.stamp(time.time() - 2 * 3600)
    keys = [f"OCPBUGS-{number}" for number in range(1, 4)]
    for key in keys:
        jira.add_issue(key, BUG.partition("The operator's")[0], updated=two_hours_ago)
    bot.at(time.time())
    bot.at(time.time() + 600)

    assert [len(bodies(jira, key)) for key in [*keys, "OCPBUGS-9"]] == [1, 1, 1, 0]
    assert len(jira.writes) == 3


def test_a_burst_of_200_bulk_edits_stays_inside_the_rate_limit(bot, jira, configure):
    configure("[jira]\ncalls_per_second = 40")
    jira.calls_a_second = 50
    keys = [f"OCPBUGS-{number}" for number in range(200)]
    for key in keys:
        jira.add_issue(key, BUG.partition("The operator's")[0] if key.endswith("0") else "Nothing about CI.")
    bot.hear(*(jira.edit(key, labels=["bulk"]) for key in keys))
    assert jira.calls == []

    bot.hear(*(jira.edit(key, summary="Renamed in bulk") for key in keys))
    assert jira.throttled == 0
    assert [len(bodies(jira, key)) for key in keys] == [int(key.endswith("0")) for key in keys]


def test_a_bug_that_links_an_unrelated_run_is_not_asked_for_a_link(bot, jira, run_link):
    said = "A monitor found that the widget-console-plugin pod uses the default service account."
    jira.add_issue(
        KEY, f"{{code:none}}\n{said}\n{run_link}\n{{code}}", summary="widget-console-plugin lacks an account"
    )
    bot.hear(jira.comment(KEY, "/triage"))

    [body] = bodies(jira)
    assert ("No linked run was found to show this failure" in body, "Add the link" in body) == (True, False)
