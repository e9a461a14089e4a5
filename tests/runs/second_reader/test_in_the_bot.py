"""The second reader in the running bot: who waits for it, what it costs, what it may see, and what it leaves alone."""

import time

import pytest

from benchmarks.rig import Rig, send, wait_until
from handlers.demo.sample_payload import JOBS
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, USER, command, mention
from tests.features.payload.conftest import Stream
from tests.runs.second_reader.samples import CAUSE, LOUD, OUTPUT, put_run, readings


def roots(slack):
    return [words_of(message) for message in slack.posted(CHANNEL)]


def test_the_first_verdict_is_posted_while_the_model_is_still_reading(reader, bot, slack, gcs):
    with reader.lock:
        bot.stage.slack(command(slack, put_run(gcs)))
        wait_until(lambda: any("two values files" in root for root in roots(slack)), 20)
        assert CAUSE not in roots(slack)[0]
    bot.stage.settle()
    [root] = slack.posted(CHANNEL)
    assert (CAUSE in words_of(root), "line chosen by a model" in words_of(root)) == (True, True)
    bot.send(mention(slack.say(CHANNEL, "<@U0BOT> why?", thread_ts=root["ts"])))
    assert "A language model (pointer-1) chose the leading line" in words_of(slack.posted(CHANNEL, root)[-1])


def test_one_outage_costs_one_call_and_reads_the_same_everywhere(reader, bot, slack, gcs):
    reader.latency = 0.3
    for number in range(5):
        output = f"{'starting up ' * number}\n{OUTPUT.replace('mirror-7', f'mirror-{number}0')}"
        bot.stage.slack(command(slack, put_run(gcs, output, hours=number, number=number + 1)))
    bot.stage.settle()
    assert ([CAUSE in root.splitlines()[0] for root in roots(slack)], len(reader.calls)) == ([True] * 5, 1)


def test_a_run_with_the_same_error_but_without_the_picked_line_is_asked_about(reader, bot, slack, gcs):
    bot.ask(put_run(gcs))
    bot.ask(put_run(gcs, f"a different story altogether\n{LOUD}", hours=1, number=8))
    assert (CAUSE in roots(slack)[1], len(reader.calls)) == (False, 2)


def test_the_daily_allowance_outlasts_a_restart(reader, bot, slack, gcs, configure, database_url):
    configure("[model]\ndaily_calls = 1")
    before = readings("over-allowance")
    bot.ask(put_run(gcs))
    bot.stop()
    bot.ask(put_run(gcs, OUTPUT.replace("two values files", "no name at all"), hours=1))
    assert (len(reader.calls), readings("over-allowance"), CAUSE in roots(slack)[1]) == (1, before + 1, False)


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_conversations_text_is_sent_only_if_the_config_allows(reader, bot, slack, slack_file, configure, is_allowed):
    configure('[model]\nprivate = ["conversation"]' * is_allowed)
    bot.ask(OUTPUT)
    log = OUTPUT.replace("two values files", "no name at all").encode()
    asked = slack.say(CHANNEL, "<@U0BOT> why?", user=USER, files=[slack_file("e2e.log", log)])
    bot.send(mention(asked))
    replies = [slack.posted(CHANNEL)[0], slack.posted(CHANNEL, asked)[0]]
    assert ["line chosen by a model" in words_of(reply) for reply in replies] == [is_allowed] * 2
    assert len(reader.calls) == 2 * is_allowed


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_private_repositorys_run_is_sent_only_if_the_config_allows(reader, bot, gcs, configure, is_allowed):
    configure('[github]\nprivate_repos = ["openshift/widget"]\n' + '[model]\nprivate = ["repository"]' * is_allowed)
    bot.ask(put_run(gcs))
    assert len(reader.calls) == is_allowed


@pytest.mark.parametrize("security", [None, {"name": "Embargoed"}])
def test_a_restricted_bug_is_not_sent_and_no_pick_brings_a_label(reader, bot, jira, security):
    bot.hear(jira.add_issue("OCPBUGS-1", f"The e2e job fails in CI.\n{{code}}{OUTPUT}{{code}}", security=security))
    assert len(reader.calls) == (security is None)
    assert all(call.path.endswith("/comment") for call in jira.writes)


def test_a_known_issue_and_other_runs_are_found_with_the_model_on_and_off(reader, bot, slack, gcs, jira, monkeypatch):
    jira.add_issue("OCPBUGS-1", "The chart is broken")
    bot.ask(f"known add {put_run(gcs)} OCPBUGS-1")
    bot.ask(put_run(gcs, hours=1, number=8))
    bot.stop()
    monkeypatch.delenv("MODEL_URL")
    monkeypatch.delenv("MODEL_NAME")
    bot.ask(put_run(gcs, hours=2, number=9))
    with_it, without = roots(slack)[-2:]
    assert (CAUSE in with_it, CAUSE in without) == (True, False)
    for root in (with_it, without):
        assert "OCPBUGS-1" in root
        assert "other PR" in root


def test_a_payloads_cause_uses_it_once_for_all_its_jobs(reader, releases, gcs, github, analyze):
    stream = Stream(releases, gcs)
    report = analyze(stream.add("Rejected", stream.all_failed(OUTPUT)))
    [cause] = report["payload"]["causes"]
    assert (CAUSE in cause["summary"], len(cause["jobs"]), len(reader.calls)) == (True, len(JOBS), 1)
    assert report["verdict"]["chosen_by"] == "model"


def test_a_restart_in_mid_call_still_ends_in_one_answer(reader):
    reader.deliveries = {"POST": "hang"}
    with Rig('[model]\nprivate = ["repository"]\n[limits]\ntakeover_seconds = 3') as rig:
        rig.environment |= reader.environment
        running = rig.serve().wait_ready()
        send(running.url, command(rig.slack, put_run(rig.gcs)))
        wait_until(lambda: reader.calls and any("two values files" in root for root in roots(rig.slack)), 40)
        running.kill()
        reader.deliveries, killed_at = {}, time.time()
        running.start()
        running.wait_ready()
        rig.settle()
        assert [CAUSE in root for root in roots(rig.slack)] == [True]
        assert [call.at > killed_at for call in reader.calls] == [False, True]
