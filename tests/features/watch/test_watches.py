"""Watching a PR, a job and a stream, through signed Slack requests."""

import time

from bot.features.watch.commands import MOST_A_CHANNEL
from bot.features.watch.records import Watched, WatchState
from bot.features.watch.store import Watch, Watches
from bot.formats.links import first_id_at
from handlers.demo import sample_runs
from handlers.demo.sample_payload import ERROR, STREAM, failed_step, put_periodic, tag_at
from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from testbed.slack_requests import command, mention

SUSPENDED = "error: the cloud account is suspended"
SPREAD = 'error: admission webhook "widget.example.com" denied the request: replica spread is invalid'
VAGUE = "error: context deadline exceeded"
HOUR = 3600


def test_a_pr_from_its_first_failure_to_its_merge(database_url, bot, slack, gcs, pull, watch, later):
    pull.fail("old", ERROR)
    started = watch(pull.thread.url)
    assert "1 required job failing (old)" in started
    assert "widget-tests-ext.gz" in started
    assert later() == []

    pull.fail("extra", SPREAD, optional=True)
    for test in (sample_runs.TARGET, "e2e-gcp"):
        pull.fail(test, SUSPENDED)
    bot.stop()
    [verdict] = later()
    assert verdict.startswith("🔴 The cloud account is suspended.")
    assert "Also failed with this cause: e2e-gcp." in verdict
    assert "[Wrong?]" in verdict
    root = slack.posted(CHANNEL)[-1]
    bot.send(mention(slack.say(CHANNEL, "<@U0BOT> can I retest?", thread_ts=root["ts"])))
    assert slack.posted(CHANNEL, root)[-1]["text"].startswith("Not yet.")
    assert later() == []

    sample_runs.put_run(gcs, 8, time.time() - 3 * HOUR, {}, passed=True)
    bot.stop()
    [word] = later()
    assert "the outage has ended" in word
    assert word.endswith(f"Next: /test {sample_runs.TARGET}")
    assert "e2e-gcp" not in word
    assert later() == []

    pull.thread.merged = True
    assert later() == [f"⚪ {pull.name} was merged, so the watch has ended."]
    assert "no watches" in bot.ask("watch list")["text"]


def test_a_repeat_takes_one_line_until_a_push_and_a_lost_pod_is_not_swallowed(pull, watch, later):
    watch(pull.name)
    pull.fail("unit", SPREAD)
    assert "[Wrong?]" in later()[0]

    pull.fail("unit", SPREAD)
    pull.thread.status("ci/prow/lint", "error", description="Pod scheduling timeout.")
    pull.thread.status("coverage-service", "failure", "https://example.com/1")
    lost, again = later()
    assert "lint failed" in lost
    assert "Pod scheduling timeout" in lost
    assert "for a cause already reported" in again

    pull.thread.sha = "c3" * 20
    pull.fail("unit", SPREAD)
    assert "[Wrong?]" in later()[0]


def test_channels_share_a_look_and_one_that_is_closed_loses_its_watches(bot, slack, github, pull, watch, later):
    for channel in (CHANNEL, "C2", "C3"):
        watch(pull.name.upper() if channel == "C2" else pull.name, channel)
    github.calls.clear()
    later()
    assert len(github.calls) == 2

    slack.closed["C3"] = "is_archived"
    slack.fail("chat.postMessage", "drop", 500)
    pull.fail("unit", SPREAD)
    later()
    assert [len(slack.posted(channel)) for channel in (CHANNEL, "C2", "C3")] == [2, 2, 1]
    assert "no watches" in bot.ask("watch list", channel="C3")["text"]


def test_news_that_slack_refused_is_posted_later_and_once(database_url, bot, slack, job, watch, later):
    job.run()
    watch(job.name)
    job.run(SPREAD)
    slack.errors["chat.postMessage"] = "invalid_auth"
    assert later() == []
    job.run()
    bot.stop()
    slack.errors.clear()

    failed, recovered = later() + later() + later()
    assert "replica spread is invalid" in failed
    assert "has recovered" in recovered


def test_a_private_repository_is_refused_and_one_that_turns_private_goes_quiet(bot, github, pull, watch, later):
    watch(pull.name)
    github.private.add(pull.thread.repo)
    pull.fail("unit", SPREAD)

    assert "private" in bot.ask(f"watch {pull.name}", channel="C2")["text"]
    assert later() == []
    assert "The last look failed" in bot.ask("watch list")["text"]
    [warning] = later(7 * HOUR) + later(HOUR)
    assert "has not been able to check" in warning
    assert "the watch has ended" in later(7 * 24 * HOUR)[0]


def test_polling_leaves_the_last_of_githubs_limit_to_people(bot, github, pull, watch, later):
    github.remaining = 900
    watch(pull.name)
    github.calls.clear()
    later()
    assert not github.calls
    assert "rate limit" in bot.ask("watch list")["text"]


def test_without_a_token_looks_are_rarer_and_prs_are_few(bot, github, watch):
    pulls = [github.add_pull("acme/widgets", number) for number in range(1, 12)]
    said = [watch(pull.url) for pull in pulls[:10]]
    assert ("every 6 min" in said[0], "every 1 h" in said[-1]) == (True, True)
    assert "GITHUB_TOKEN" in bot.ask(f"watch {pulls[10].url}")["text"]


def test_a_job_speaks_of_new_causes_and_recovery_and_does_not_flap(database_url, bot, job, watch, later):
    job.run(SPREAD)
    job.run(ERROR)
    assert "latest run failed" in watch(job.name)
    job.run(ERROR)
    assert later() == []

    job.run(SPREAD)
    job.run()
    bot.stop()
    failed, recovered = later()
    assert ("replica spread is invalid" in failed, "[Wrong?]" in failed) == (True, True)
    assert "has recovered" in recovered

    job.run(ERROR, started=job.started - 60)  # it began before the pass, and ended after it
    for error in (SPREAD, None, SPREAD):
        job.run(error)
    assert later() == []
    job.run(SPREAD)
    assert "is failing again, for a cause already reported" in later()[0]


def test_a_slow_pass_that_began_before_the_last_failure_is_no_recovery(job, watch, later):
    job.run()
    watch(job.name)
    job.run(SPREAD)
    assert "replica spread is invalid" in later()[0]

    job.run(started=job.started - 60)
    assert later() == []
    job.run()
    assert "has recovered" in later()[0]


def test_a_vague_failure_is_told_once_for_each_place_and_an_outage_only_delays_it(gcs, job, watch, later):
    job.run()
    watch(job.name)
    job.run(VAGUE)
    job.run(VAGUE)
    gcs.down = True
    assert later() == []
    gcs.down = False
    assert len(later()) == 1
    job.run(VAGUE)
    job.run(VAGUE, step="deploy")
    [other] = later()
    assert "deploy" in other


def test_a_stream_gets_a_triage_for_a_new_cause_and_a_line_for_a_known_one(
    database_url, releases, gcs, bot, slack, watch, later
):
    def cut(hours_ago, phase="Rejected", **errors):
        at = time.time() - hours_ago * HOUR
        urls = {name: put_periodic(gcs, name, at, failed_step(error)) for name, error in errors.items()}
        releases.add(tag_at(at), phase, {name: {"state": "Failed", "url": url} for name, url in urls.items()})
        return tag_at(at)

    cut(60, aws=SPREAD)
    cut(50, "Accepted")
    assert "latest payload was accepted" in watch(STREAM)
    first, second = cut(40, aws=ERROR), cut(30, aws=ERROR)
    bot.stop()

    triage, line = later()
    assert (first in triage, "[Wrong?]" in triage) == (True, True)
    assert any("It is in aws" in words_of(reply) for reply in slack.posted(CHANNEL, slack.posted(CHANNEL)[1]))
    assert line.startswith(f"🔴 {second} was rejected, for a cause already reported: ")
    assert "\n" not in line

    stopped = gcs.put_run(
        f"logs/periodic-stopped/{first_id_at(time.time())}", {"finished.json": '{"result": "ABORTED"}'}
    )
    jobs = {"aws": put_periodic(gcs, "aws", time.time() - 25 * HOUR, failed_step(ERROR)), "gcp": stopped}
    releases.add(
        tag_at(time.time() - 25 * HOUR), "Rejected", {n: {"state": "Failed", "url": u} for n, u in jobs.items()}
    )
    [aborted] = later()
    assert ("for a cause already reported" in aborted, "1 job was aborted" in aborted) == (True, True)
    assert "[Wrong?]" not in aborted

    cut(20, aws=ERROR, gcp=ERROR, metal=SPREAD)
    accepted = cut(10, "Accepted")
    mixed, green = later()
    assert "replica spread is invalid" in mixed
    assert "What is new here is the failure of metal." in mixed
    assert green == f"🟢 {accepted} was accepted."
    assert later() == []


def test_listing_and_ending(bot, slack, job, watch, later):
    job.run()
    watch(f"`{job.name}`")
    watch("here")
    assert "already watches" in bot.ask(f"watch {job.name}")["text"]
    assert f"{job.name}, every 10 min" in bot.ask("watch list")["text"]
    assert "does not watch" in bot.ask(f"unwatch {STREAM}")["text"]

    bot.ask(f"unwatch {job.name}")
    job.run(SPREAD)
    assert later() == []
    assert "1 watch" in bot.ask("watch list")["text"]
    bot.ask("unwatch all")
    assert "no watches" in bot.ask("watch list")["text"]


def test_a_full_channel_takes_no_more_and_lists_them_all(bot, slack, job):
    names = [f"{job.name}-ovn-serial-techpreview-{number}of99" for number in range(MOST_A_CHANNEL)]
    for name in names:
        watch = Watch(name, CHANNEL, Watched("job", name), "U0", WatchState(trouble="The bucket is down. " * 20))
        Watches(bot.stage.worker.runtime.database).add(watch, time.time() + HOUR)

    assert "can have 50 watches" in bot.ask("watch here")["text"]
    bot.send(asked := command(slack, "watch list"))
    shown = "".join(map(words_of, slack.responses[asked["trigger_id"]]))
    assert all(name in shown for name in names)


def test_what_cannot_be_watched_is_refused_with_the_reason(bot, slack, pull, run_link):
    pull.thread.state = "closed"
    slack.closed["C2"] = "not_in_channel"
    refusals = {
        pull.name: "is closed",
        "acme/widgets#9": "has no pull request",
        sample_runs.JOB: "runs on PRs",
        "periodic-ci-no-such-job": "No job named",
        run_link: "Name one PR",
        "everything": "Name one PR",
    }
    for text, reason in refusals.items():
        assert reason in bot.ask(f"watch {text}")["text"]
    assert "/invite" in bot.ask("watch here", channel="C2")["text"]
    assert not bot.stage.worker.runtime.database.run("SELECT id FROM triage_watches")
