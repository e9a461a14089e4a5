"""`ci-triage index`: what is recorded, what it costs, and what happens when a service fails."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.index import IndexPolicy
from bot.formats.links import parse_repository
from bot.index import shared_causes
from bot.index.feed import steps
from bot.index.feed.store import MOST_TRIES, Feeds
from bot.index.records import IndexedRun
from bot.index.runs import Runs
from bot.store.database import Database
from handlers.demo.standins.server import HttpAnswer
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO
from tests.runs import samples as s


def sql(statement, **values):
    with closing(Database(os.environ["DATABASE_URL"])) as database:
        return [tuple(row) for row in database.run(statement, **values)]


def recorded():
    return sql("SELECT pull, state, is_read FROM triage_runs ORDER BY id")


def logs_read(gcs):
    return Counter(name for name in gcs.downloads if name.endswith("/build-log.txt") and "/artifacts/" not in name)


def test_every_finished_run_is_recorded_and_each_failed_one_read_once(ci, database_url):
    ci.run(1, 9, PASS)
    ci.run(2, 8, PASS)
    ci.run(3, 7)
    ci.run(4, 6, PASS, state="aborted")
    ci.run(5, 5, PASS, state="pending")
    ci.run(6, 4, job="pull-ci-openshift-gadget-main-unit", repo="openshift/gadget")

    assert "Recorded 4 new runs and read 1 failed run" in ci.index()
    assert recorded() == [
        (f"{REPO}#1", "passed", 0),
        (f"{REPO}#2", "passed", 0),
        (f"{REPO}#3", "failed", 1),
        (f"{REPO}#4", "void", 0),
    ]
    [(sha, seconds)] = sql("SELECT sha, finished - started FROM triage_runs WHERE is_read = 1")
    assert (sha, seconds) == (f"{3:040d}", 1800)
    assert not [name for name in ci.gcs.downloads if "/widget/1/" in name.replace("_", "/")]
    assert ci.deck.calls[0].query.items() >= {"org": "openshift", "repo": "widget"}.items()

    calls = len(ci.gcs.calls)
    assert "Recorded 0 new runs and read 0 failed runs" in ci.index()
    assert len(ci.gcs.calls) == calls
    ci.run(5, 5, DNS_LOG)
    assert "Recorded 1 new run and read 1 failed run" in ci.index()


def test_one_passing_log_serves_all_of_a_jobs_failures(ci):
    ci.follow(f'repos = ["{REPO}"]\nreaders = 1')
    for pull in range(1, 7):
        ci.run(pull, 10 - pull, PASS if pull < 3 else "error: the widget would not turn\n")
    ci.index()
    assert sorted(logs_read(ci.gcs).values()) == [1] * 5


def test_two_weeks_of_history_come_from_the_bucket(ci, monkeypatch):
    monkeypatch.setattr(steps, "PAGE", 2)
    for pull, days in enumerate([20, 13, 9, 5, 3, 2], 1):
        ci.run(pull, days * 24, PASS if pull % 2 else DNS_LOG)
    ci.run(7, 4 * 24, job=OTHER_JOB)
    ci.run(8, 1)
    ci.index()
    assert sorted(pull for pull, _, _ in recorded()) == [f"{REPO}#{pull}" for pull in range(2, 9)]


@pytest.mark.parametrize(
    "answer",
    [
        HttpAnswer(502, b"Bad Gateway"),
        HttpAnswer(302, b"", {"Location": "https://sso.example.com/login"}),
        HttpAnswer(200, b"<html><body>Log in with OpenShift</body></html>"),
        HttpAnswer(200, b"{}"),
        HttpAnswer(200, b'{"items": [{"spec": {"job": "cut off'),
    ],
    ids=["down", "redirect", "login page", "not encoded", "cut"],
)
def test_without_deck_the_bucket_is_listed(ci, answer):
    ci.deck.answer = lambda _call: answer
    ci.run(1, 3)
    ci.run(2, 2, PASS, state="pending")
    assert "was last updated just now" in ci.index()
    ci.run(2, 2)
    ci.run(3, 1, job=OTHER_JOB)
    ci.index()
    assert recorded() == [(f"{REPO}#{pull}", "failed", 1) for pull in (1, 2, 3)]
    assert set(logs_read(ci.gcs).values()) == {1}


def test_runs_that_deck_dropped_while_the_bot_was_away_are_found(ci):
    ci.run(1, 100, PASS)
    ci.index()
    sql("UPDATE triage_feeds SET listed_at = :then, round_at = :then", then=time.time() - 72 * 3600)
    ci.run(2, 50)
    ci.index()
    assert recorded()[-1] == (f"{REPO}#2", "failed", 1)


@pytest.mark.parametrize(("jobs", "asks_deck"), [(s.PERIODIC, False), ("periodic-ci-openshift-release-*-aws", True)])
def test_jobs_are_followed_by_name(ci, jobs, asks_deck):
    ci.follow(f'jobs = ["{jobs}"]')
    for ago, job in ((60, s.PERIODIC), (2, s.PERIODIC), (1, f"{s.PERIODIC}-serial")):
        ci.run(0, ago, job=job, repo="openshift/release")
    ci.index()
    assert sql("SELECT job, repo, is_read FROM triage_runs") == [(s.PERIODIC, "openshift/release", 1)] * 2
    assert bool(ci.deck.calls) == asks_deck


@pytest.mark.parametrize("known_by", ["github", "config"])
def test_a_private_repositorys_runs_stay_out(ci, github, monkeypatch, known_by):
    secret = "openshift/widget-secret"
    ci.follow('repos = ["openshift/widget*"]', f'[github]\nprivate_repos = ["{secret}"]' * (known_by == "config"))
    if known_by == "github":
        monkeypatch.setenv("GITHUB_TOKEN", github.token)
        github.add_pull(REPO, 1)
        github.private.add(github.add_pull(secret, 2).repo)
    ci.run(1, 3)
    ci.run(2, 2, job="pull-ci-openshift-widget-secret-main-unit", repo=secret)
    ci.run(3, 70, job="pull-ci-openshift-widget-secret-main-unit", repo=secret)
    ci.index()
    assert recorded() == [(f"{REPO}#1", "failed", 1)]
    assert not [name for name in logs_read(ci.gcs) if "secret" in name]


def test_nothing_is_recorded_while_github_cannot_say_what_is_private(ci, cli, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.add_pull(REPO, 1)
    ci.run(1, 3)
    github.down = True
    assert (cli("index").status, recorded()) == (1, [])
    github.down = False
    ci.index()
    assert len(recorded()) == 1


def test_the_excerpt_is_small_and_masked(ci):
    token = "ghp_" + "a1B2" * 9
    noise = "".join(f"error: widget {number} is {'very ' * 40}loose\n" for number in range(500))
    ci.run(1, 3, f"{noise}fatal: could not log in with {token}\n")
    ci.index()
    [(excerpt, diagnosis)] = sql("SELECT excerpt, diagnosis FROM triage_run_texts")
    assert "could not log in" in excerpt
    assert len(excerpt) <= 2500
    assert token not in excerpt + diagnosis + str(sql("SELECT failure FROM triage_run_failures"))


def test_a_run_that_could_not_be_read_is_tried_later_and_then_given_up(ci):
    ci.run(1, 3)
    ci.gcs.fail("build-log.txt", *[503] * 8)
    assert "1 failed run is not read yet" in ci.index()
    assert "does not show that CI is well" in ci.words("status")
    sql("UPDATE triage_runs SET due_at = 1")
    ci.index()
    assert recorded() == [(f"{REPO}#1", "failed", 1)]

    sql("UPDATE triage_runs SET due_at = 1, is_read = 0, tries = :tries", tries=MOST_TRIES)
    assert "read 0 failed runs" in ci.index()
    assert sql("SELECT due_at FROM triage_runs") == [(None,)]


def test_history_leaves_half_of_the_budget_to_new_runs_and_the_whole_is_kept(ci):
    ci.follow(f'repos = ["{REPO}"]\ndaily_requests = 40\nreaders = 1')
    for pull in range(1, 9):
        ci.run(pull, 60 + pull, DNS_LOG)
    assert "8 failed runs are not read yet" in ci.index()
    for pull in range(9, 19):
        ci.run(pull, 20 - pull)
    said = ci.index()
    assert "Today's download budget is spent" in said
    assert [read for _, _, read in recorded()][-1] == 1
    assert len(ci.gcs.calls) + len(ci.deck.calls) == sql("SELECT requests FROM triage_feed_days")[0][0] < 55
    assert sql("SELECT bytes FROM triage_feed_days")[0][0] > 5000


def test_readers_never_share_a_run_and_a_restarted_one_takes_its_own_back(database_url):
    with closing(Database(database_url)) as database:
        database.prepare()
        runs = [IndexedRun("job", str(n), f"u/job/{n}", "failed", time.time() - n) for n in range(60)]
        Runs(database).add_listed(runs)
        feeds = Feeds(database, IndexPolicy())
        with ThreadPoolExecutor(4) as pool:
            taken = list(pool.map(lambda name: list(iter(lambda: feeds.claim(name, 0), None)), "abcd"))
        assert sorted(int(run.id) for own in taken for run in own) == list(range(60))

        name, own = max(zip("abcd", taken, strict=True), key=lambda pair: len(pair[1]))
        feeds.release(name)
        assert set(iter(lambda: feeds.claim(name, 0), None)) == set(own)


def test_runs_are_forgotten_after_the_retention_time(ci, database_url):
    ci.run(1, 100)
    ci.run(2, 3)
    ci.index()
    ci.follow(f'repos = ["{REPO}"]\nkeep_days = 2')
    ci.index()
    assert recorded() == [(f"{REPO}#2", "failed", 1)]
    assert [sql(f"SELECT COUNT(*) FROM triage_run_{name}") for name in ("failures", "texts")] == [[(1,)]] * 2


def test_failures_that_an_earlier_release_keyed_are_keyed_again(ci, database_url):
    ci.run(1, 4)
    ci.run(2, 3)
    ci.index()
    sql("UPDATE triage_run_failures SET key = 'older-' || pull, key_version = 1")
    assert ci.causes() == []
    ci.index()
    assert [len(cause["pulls"]) for cause in ci.causes()] == [2]


@pytest.mark.parametrize(
    ("index", "problem"),
    [("", "Nothing is named to be indexed"), ('repos = ["widget"]', "index.repos"), ('jobs = ["*"]', "index.jobs")],
)
def test_a_config_that_names_nothing_usable_is_refused(ci, cli, index, problem):
    ci.follow(index)
    outcome = cli("index")
    assert (outcome.status, problem in outcome.err) == (2, True)


def test_the_running_bot_indexes_by_itself_and_reports_its_lag(ci, bot, database_url):
    ci.run(1, 50)
    ci.run(2, 3)
    bot.at(time.time())
    assert [read for _, _, read in recorded()] == [1, 1]

    ci.run(3, 2)
    bot.at(bot.now + 60)
    assert len(recorded()) == 2
    bot.stop()
    bot.at(bot.now - 86_400)  # a clock that is set back does not silence the feed
    assert [read for _, _, read in recorded()] == [1, 1, 1]
    assert set(logs_read(ci.gcs).values()) == {1}

    sql("UPDATE triage_runs SET due_at = 0")
    metrics = dict(line.rsplit(" ", 1) for line in bot.stage.http.get("/metrics").text.splitlines() if line[0] != "#")
    assert float(metrics["ci_triage_index_lag_seconds"]) == pytest.approx(2.5 * 3600, abs=120)
    assert float(metrics["ci_triage_index_unread_runs"]) == 3
    assert float(metrics[f'ci_triage_index_listing_age_seconds{{scope="{REPO}"}}']) < 120


@pytest.mark.parametrize(
    "word", ["KubeVirt/kubevirt", "`kubevirt/kubevirt`", "kubevirt/kubevirt?", "https://github.com/kubevirt/kubevirt/"]
)
def test_a_repository_is_read_as_people_write_it(word):
    assert parse_repository(word) == "kubevirt/kubevirt"


@given(st.text("ab/.#*%' -_\n", max_size=12))
def test_a_repositorys_name_is_two_plain_words(word):
    parts = parse_repository(word).split("/")
    assert parts == [""] or (len(parts) == 2 and all(p.strip(".") and not set(p) & set("#*%' \n") for p in parts))


def test_status_asks_the_bucket_nothing_about_a_cause_in_very_many_indexed_jobs(ci, monkeypatch):
    monkeypatch.setattr(shared_causes, "MOST_JOBS", 2)
    for pull in (1, 2, 3):
        ci.run(pull, 5 - pull, job=f"{s.JOB}-{pull}")
    ci.index()
    calls = len(ci.gcs.calls)
    assert [len(cause["pulls"]) for cause in ci.causes()] == [3]
    assert len(ci.gcs.calls) == calls
