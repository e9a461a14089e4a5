"""A job's own record, and the causes of its failed runs."""

import json

import pytest

from bot.features.history.answer import triage_history
from bot.runs.history.regressions import job_history
from tests.features.history.test_history import grid
from tests.runs import samples as s

TEST = "[sig-network] routes reach their pods"
RUNS = {
    ".": s.records("success", kind="periodic"),
    "c": s.failed_tests({TEST: "x509: the serving certificate has expired"}, kind="periodic"),
    "l": s.failed_with(s.LEASE_LOG, kind="periodic"),
}


@pytest.fixture
def job(gcs):
    """Stores a run for each letter, oldest first, six hours apart."""

    def store(letters, path=lambda index: s.periodic_path(6 * index)):
        for index, letter in enumerate(letters):
            gcs.put_run(path(index), RUNS[letter])

    return store


@pytest.mark.parametrize(
    ("letters", "since"),
    [
        ("....cccc", 4),
        (".c..lcclcc", 5),
        (".." + "c" * 20, 2),
        ("....cccc.", None),
        ("....lclc", None),
        (".ccc..cc", None),
    ],
)
def test_a_job_is_broken_since_the_first_of_its_newest_runs_with_one_cause(cli, job, letters, since):
    job(letters)
    found = json.loads(cli("history", s.PERIODIC, "--json").out)
    passed = letters.count(".")
    assert (found["passed_runs"], found["failed_runs"]) == (passed, len(letters) - passed)
    assert found["causes"][0]["data"].get("broken_since") == (since and s.run_id(6 * since))


def test_the_reply_opens_with_the_record_and_the_commonest_cause(job, make_sources):
    job("l.c.l.c.l." * 2)
    report = triage_history(s.PERIODIC, make_sources())
    assert report.verdict.summary.startswith("The job failed 10 of 20 runs")
    assert "6 of the 10 failed runs read" in report.verdict.summary
    assert report.verdict.category == "unreliable"
    lease, certificate = report.diagnosis.other_failures
    assert ("aws-quota-slice" in lease.error, "certificate" in certificate.error) == (True, True)


def test_one_pr_counts_in_the_record_but_does_not_break_the_job(job, make_sources):
    job("...cccc", lambda index: s.pull_path(min(index, 3) + 1, index))
    report = triage_history(s.JOB, make_sources())
    assert report.verdict.summary.startswith("The job failed 4 of 7 runs")
    assert report.diagnosis.cause.kind != "broken"


def test_logs_are_read_of_a_few_runs_and_of_none_for_the_digest(job, gcs, make_sources):
    job("l." * 15)
    sources = make_sources()
    job_history(s.PERIODIC, sources)
    assert not any(name.endswith("build-log.txt") for name in gcs.downloads)
    triage_history(s.PERIODIC, sources)
    assert len({name for name in gcs.downloads if name.endswith("build-log.txt")}) == 12


@pytest.mark.parametrize(
    ("rows", "record"),
    [({"Overall": "x.x-----", "job.Overall": "-" * 116 + "x..x"}, (115, 4)), ({}, (None, None))],
)
def test_a_tables_record_is_its_overall_rows(cli, rows, record):
    found = json.loads(cli("history", "-", "--json", stdin=grid(rows)).out)
    assert (found["passed_runs"], found["failed_runs"]) == record


def test_a_broken_job_is_given_the_command_that_compares_its_first_bad_run(job, make_sources):
    job("....cccc")
    _, bad, good, _ = (
        triage_history(s.PERIODIC, make_sources()).next_step.partition('"compare')[2].replace('"', " ").split(" ")
    )
    assert (bad.rpartition("/")[2], good.rpartition("/")[2]) == (s.run_id(24), s.run_id(18))
