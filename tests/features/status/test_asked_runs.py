"""`/triage status`, outside the index, after some runs have been asked about."""

import os
import time
from contextlib import closing

import pytest

from bot.engine.question import ANYTHING, Question
from bot.render.slack import verdict_message
from bot.routing.answerers import answer
from bot.store.database import Database
from handlers.demo.transcript import words_of
from tests.runs import samples as s

OTHER_JOB = "pull-ci-openshift-widget-main-e2e-gcp"
DNS_LOG = s.container_log("unit", "error: lookup mirror.example.com on 10.0.0.2:53: no such host")
VENDOR_LOG = s.build_log("widget", "go: inconsistent vendoring in /src:")


class Ci:
    """Runs are placed by how many hours ago they started."""

    def __init__(self, gcs, sources):
        self.gcs, self.sources = gcs, sources
        self.now = (time.time() - s.NOON) / 3600

    def run(self, pull, ago, log=s.LEASE_LOG, job=s.JOB):
        options = {"number": pull} if pull else {"kind": "periodic"}
        path = s.pull_path(pull, self.now - ago, job) if pull else s.periodic_path(self.now - ago, job)
        return self.gcs.put_run(path, s.failed_with(log, **options) if log else s.records("success", **options))

    def asked(self, *args, **options):
        list(answer(Question(ANYTHING, self.run(*args, **options)), self.sources))

    def status(self, text=""):
        *_, report = answer(Question("status", text), self.sources)
        return report

    def causes(self):
        return [finding.data for finding in self.status().findings if finding.rule == "shared-cause"]


@pytest.fixture
def database():
    with closing(Database(os.environ["DATABASE_URL"])) as database:
        database.prepare()
        yield database


@pytest.fixture
def ci(gcs, github, sippy, make_sources, database):
    return Ci(gcs, make_sources(database=database))


def test_nothing_seen_is_no_all_clear(ci):
    text = verdict_message(ci.status())["text"]
    assert text.startswith("❔")
    assert "does not show that CI is well" in text


def test_the_neighbours_of_one_run_show_an_outage(ci):
    first = ci.run(1, 5)
    ci.run(2, 4)
    ci.asked(3, 3)
    report = ci.status()
    (finding,) = report.findings
    assert "3 runs of 1 job on 3 PRs" in report.place
    assert (report.verdict.category, finding.data["state"]) == ("outage", "failing")
    assert finding.data["since"] == pytest.approx(time.time() - 5 * 3600, abs=120)
    assert (finding.links[-1].label, finding.links[-1].url) == ("widget#1", first)


@pytest.mark.parametrize(
    ("later", "state", "pulls"),
    [
        ([(2, 2, None)], "recovered", 2),
        ([(8, 2, DNS_LOG)], "unclear", 2),
        ([(8, 2, None), (9, 1, s.LEASE_LOG)], "failing", 3),
        ([(8, 2, s.LEASE_LOG), (9, 1, None)], "recovered", 2),
    ],
)
def test_later_runs_say_whether_it_has_recovered(ci, later, state, pulls):
    ci.run(1, 5)
    ci.asked(2, 4)
    for run in later:
        ci.run(*run)
    assert [(cause["state"], len(cause["pulls"])) for cause in ci.causes()] == [(state, pulls)]


def test_a_pass_in_one_job_before_the_last_failure_in_another_is_no_recovery(ci):
    ci.asked(0, 5, job=s.PERIODIC)
    ci.run(0, 4, None, s.PERIODIC)
    ci.asked(2, 3)
    assert [(cause["state"], len(cause["jobs"])) for cause in ci.causes()] == [("failing", 2)]


def test_what_has_not_recovered_leads_and_each_cause_has_its_failure(ci):
    for pull in (1, 2, 3):
        ci.asked(pull, 6 - pull)
    ci.run(4, 1, None)
    for pull in (5, 6):
        ci.asked(pull, 8.5 - pull, DNS_LOG, OTHER_JOB)
    report = ci.status()
    dns, lease = report.diagnosis.failures
    assert ("no such host" in dns.error, "aws-quota-slice" in lease.error) == (True, True)
    assert "Other causes: 1 recovered." in report.context


def test_one_prs_jobs_and_old_runs_are_not_listed(ci):
    ci.asked(1, 3)
    ci.asked(1, 2, job=OTHER_JOB)
    ci.asked(2, 20, DNS_LOG)
    ci.asked(3, 21, DNS_LOG)
    assert ci.causes() == []
    assert "only the runs that it was asked about" in ci.status().context[-1]


def test_a_slip_counts_only_when_it_stops_every_pr(ci):
    ci.asked(1, 5, VENDOR_LOG)
    ci.asked(2, 4, VENDOR_LOG)
    assert ci.causes() == []
    ci.asked(3, 3, VENDOR_LOG)
    assert len(ci.causes()) == 1
    ci.run(4, 2, None)
    assert ci.causes() == []


def test_without_the_bucket_a_cause_is_worded_from_its_sightings(ci, make_sources, database):
    ci.run(1, 5)
    ci.asked(2, 4)
    database.run("DELETE FROM triage_run_texts")
    ci.sources = make_sources(offline=True, database=database)
    report = ci.status()
    assert "aws-quota-slice" in report.cause
    assert (report.findings[0].data["state"], report.unread[0].source) == ("unclear", "Later runs")


def test_a_link_after_the_word_is_triaged(ci):
    assert ci.status(ci.run(1, 5)).subject.kind == "run"


def test_in_slack(ci, bot, slack):
    ci.run(1, 5)
    bot.ask(ci.run(2, 4))
    bot.ask("status")
    assert any("2 runs of 1 job on 2 PRs" in words_of(message) for message in slack.messages)


@pytest.mark.parametrize(("listed", "causes"), [("", 0), ("'openshift/widget'", 1)])
def test_a_private_repositorys_runs_count_only_if_it_is_listed(
    gcs, github, sippy, make_sources, configure, monkeypatch, database, listed, causes
):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    configure(f"[github]\nprivate_repos = [{listed}]")
    github.private.add(github.add_pull("openshift/widget", 3).repo)
    ci = Ci(gcs, make_sources(database=database))
    ci.run(1, 5)
    ci.run(2, 4)
    ci.asked(3, 3)

    assert len(ci.causes()) == causes
