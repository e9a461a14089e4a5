"""Rows that a replica of 829de4a writes and reads on today's schema, with that release's own statements."""

import json
from contextlib import closing

import pytest

from bot.model.errors import Unread
from bot.model.report import Finding, Report, Verdict
from bot.store.answers import Answer, Answers
from bot.store.clicks import Clicks
from bot.store.database import Database

CLAIM = "INSERT INTO triage_answers (id, question, shared_until, at) VALUES (:id, :id, 0, 0) ON CONFLICT DO NOTHING"
PUBLISH = """UPDATE triage_answers SET report = :report, error = :error, final = 1, shared_until = 0
             WHERE id = :id AND final = 0"""
READ = "SELECT report, error, final FROM triage_answers WHERE id = :id"
FEEDBACK = "INSERT INTO triage_feedback VALUES (:id, 'U1', 5, :report) ON CONFLICT DO NOTHING"

OUTAGE = "Sippy is not answering (HTTP 503); try again in a few minutes."
OLD_REPORT = {
    "verdict": {"category": "regression", "summary": "TestA fails. It is still failing."},
    "failed_tests": ["TestA"],
    "findings": [
        {"rule": "regression", "summary": "3 of 30 runs failed."},
        {"rule": "regression-state", "summary": "It is still failing.", "data": {"state": "failing"}},
        {"rule": "linked-run", "summary": "e2e: no lease.", "data": {"category": "infrastructure"}},
    ],
    "unread": [{"source": "Sippy", "reason": OUTAGE}, {"source": "log", "reason": "there is no such file"}],
}


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as database:
        database.prepare()
        database.run(CLAIM, id="a")
        yield database


def test_an_old_report_gets_its_typed_fields_as_an_answer_and_as_feedback(database):
    database.run(PUBLISH, id="a", report=json.dumps(OLD_REPORT), error=None)
    database.run(FEEDBACK, id="a", report=json.dumps(OLD_REPORT))

    report = Answers(database).read("a").report
    assert (report.regression_state, report.tests_named, report.offer) == ("failing", 1, None)
    assert [diagnosis.category for diagnosis in report.linked] == ["infrastructure"]
    assert [finding.in_headline for finding in report.findings] == [False, True, False]
    assert [item.outage for item in report.unread] == [True, False]
    assert [feedback.report for feedback in Clicks(database).feedback()] == [report]


@pytest.mark.parametrize(("error", "outage"), [(OUTAGE, True), ("That run has expired.", False)])
def test_an_old_replica_may_end_an_analysis_that_a_new_one_began(database, error, outage):
    Answers(database).publish("a", Answer(Report(Verdict("test", "It broke."))))
    database.run(PUBLISH, id="a", report=None, error=error)

    assert Answers(database).read("a") == Answer(error=error, final=True, outage=outage)


def test_new_rows_are_read_as_written_whatever_their_words(database):
    findings = (Finding("regression", "It broke."),)
    report = Report(Verdict("test", "It broke."), findings=findings, unread=(Unread("Sippy", OUTAGE),))
    answer = Answer(report, OUTAGE, final=True)
    Answers(database).publish("a", answer)

    assert Answers(database).read("a") == answer
    assert json.loads(database.run(READ, id="a")[0].report)["verdict"]["summary"] == "It broke."
