import time
from importlib.resources import files

import pytest

from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, mention
from tests.index.ci import *  # noqa: F403

LEASE = "failed to acquire lease"
COMPILER = "pkg/api/types.go:12:3: undefined: Widget"


@pytest.fixture
def say(bot, slack):
    """Mentions the bot in a message's thread, and gives the words of its new messages there."""

    def send(root, text):
        before = len(slack.posted(CHANNEL, root))
        event = mention(slack.say(CHANNEL, f"<@U0BOT> {text}", thread_ts=root["ts"]))
        bot.send(event)
        bot.send(event)  # Slack delivers again
        return [words_of(message) for message in slack.posted(CHANNEL, root)[before:]]

    return send


@pytest.fixture
def verdict(bot, slack):
    def ask(text):
        bot.ask(text)
        return slack.posted(CHANNEL)[-1]

    return ask


def test_each_question_gets_one_message_after_a_restart(bot, verdict, say, run_link, configure, database_url):
    configure(limits="requests_per_user_minute = 100")
    root = verdict(run_link)
    bot.stop()

    for text, said in {
        "why?": "matches the known failure",
        "more": "Acquiring leases for test",
        "is it mine?": "Probably not.",
        "whose?": "Those who run CI",
        "since when": "in no other run",
        "retest": "Yes. /test e2e-aws-ovn",
        "look again": "The verdict is the same.",
        "whoes?": 'Did you mean "whose"?',
        "histroy": "Did you mean /triage history?",
        "what's for lunch": "The bot cannot answer that.",
        "": "Here it knows",
        "that's wrong": "[Wrong?]",
    }.items():
        [reply] = say(root, text)
        assert said in reply, text
    assert say(root, "thanks!") == say(root, ":pray:") == []


def test_questions_about_the_run_get_their_own_answers(gcs, verdict, say, run_link, configure):
    configure(limits="requests_per_user_minute = 100")
    for hours in (9, 14):
        started = time.time() - hours * 3600
        sample_runs.put_run(gcs, 7, started, sample_runs.no_lease(started))
    root = verdict(run_link)

    for text, said in {
        "who can override?": "A repository admin can override a job.",
        "should I override?": "/override ci/prow/e2e-aws-ovn\nThe bot does not advise it. Instead: Stop rerunning.",
        "how many times have I retested this?": "e2e-aws-ovn has run 3 times on this PR. 3 failed.",
        "does this block my merge?": "Yes, until it passes.",
        "which commit did it test?": f"#7 at {sample_runs.SHA[:7]}",
        "when did this run?": "UTC",
        "is there a bug for this?": "knows of no bug",
        "who approved it?": "The bot cannot answer that.",
    }.items():
        [reply] = say(root, text)
        assert said in reply, text


def test_the_commands_that_a_next_step_names_work_under_its_verdict(verdict, say, run_link, ci_search):
    assert "failed to acquire lease" in say(verdict(run_link), "search")[0]
    assert sample_runs.JOB in say(verdict(run_link), "history")[0]


def test_what_a_paste_cannot_show_is_said(verdict, say):
    root = verdict(COMPILER)

    for text in ("how many retests?", "how long did it take", "which commit was tested", "is this job required"):
        assert say(root, text)[0].startswith("The bot cannot tell."), text


def test_the_bots_own_words_are_never_triaged(verdict, say, run_link):
    assert "names no failure" in say(verdict("watch here"), "why?")[0]


def test_a_failed_test_has_an_owner(verdict, say, outage_link):
    root = verdict(outage_link)

    assert "errors in the failed test's output" in say(root, "how do you know")[0]
    assert "No other test failed." in say(root, "what else failed?")[0]
    assert "Owner: " in say(root, "who owns it")[0]
    assert say(root, "is this my fault")[0].startswith("The bot cannot tell.")


def test_other_runs_with_the_failure_are_counted(gcs, verdict, say, run_link):
    started = time.time() - 9 * 86_400
    verdict(sample_runs.put_run(gcs, 3, started, sample_runs.no_lease(started)))

    assert "in 1 other run of 1 job" in say(verdict(run_link), "has this happened before?")[0]


def test_a_new_link_or_log_is_a_new_question_and_then_the_threads_verdict(verdict, say, run_link, outage_link):
    root = verdict(run_link)

    assert "no answer from the endpoint" in say(root, f"and why did <{outage_link}> fail?")[0]
    assert "no answer from the endpoint" in say(root, "why")[0]
    assert COMPILER in say(root, COMPILER)[0]
    assert say(root, "is it mine")[0].startswith(("Yes.", "Probably."))
    assert "only the text that it was given" in say(root, "more")[0]
    assert say(root, "can I retest?")[0].startswith("No, a fix must come first.")


def test_a_verdict_in_someone_elses_thread_takes_follow_ups(slack, say, run_link):
    alert = slack.say(CHANNEL, f"Job failed: {run_link}")

    assert say(alert, "thanks") == []
    assert "no verdict in this thread" in say(alert, "file a bug")[0]
    assert "[Wrong?]" in say(alert, "why?")[0]
    assert "matches the known failure" in say(alert, "why?")[0]


def test_a_pull_request_that_has_changed_gets_a_new_verdict(github, verdict, say, run_link):
    pull = github.add_pull(f"{sample_runs.ORG}/{sample_runs.REPO}", 7, sha=sample_runs.SHA)
    pull.status("ci/prow/e2e-aws-ovn", "failure", run_link)
    root = verdict(f"{sample_runs.ORG}/{sample_runs.REPO}#7")

    assert LEASE in say(root, "why")[0]
    assert "Acquiring leases for test" in say(root, "more")[0]
    assert say(root, "is it mine")[0].startswith("Probably not.")
    assert "/test e2e-aws-ovn" in say(root, "should I rerun?")[0]
    pull.status("ci/prow/e2e-aws-ovn", "success", run_link)
    [fresh] = say(root, "look again")
    assert "[Wrong?]" in fresh
    assert LEASE not in fresh + say(root, "why")[0]


def test_a_regression_says_what_it_cannot_tell(verdict, say):
    root = verdict(files("handlers.demo").joinpath("sample_bug.txt").read_text())

    assert "sample with those in the base" in say(root, "why")[0]
    assert "not about one PR" in say(root, "is it mine")[0]
    assert "no rerun to suggest" in say(root, "can I retest")[0]
    assert all(len(say(root, text)) == 1 for text in ("more", "whose", "since when"))


def test_known_and_file_a_bug_go_to_the_known_issues(bot, jira, verdict, say, run_link):
    jira.add_issue("OCPBUGS-5", "The pool is too small.")
    root = verdict(run_link)

    assert "Name one bug" in say(root, "known")[0]
    assert say(root, "file a bug")
    assert "OCPBUGS-5" in say(root, "this is tracked in OCPBUGS-5")[0]
    assert {"known_offer_bug", "known_mark"} <= {flow.name for flow in bot.stage.inbox.client.list_workflows()}


def test_a_verdict_that_has_been_cleaned_up_says_so(bot, verdict, say, run_link, database_url):
    root = verdict(run_link)
    bot.at(time.time() + 31 * 86_400)

    assert bot.stage.worker.runtime.database.run("SELECT * FROM triage_verdicts") == []
    assert "too old" in say(root, "why?")[0]
