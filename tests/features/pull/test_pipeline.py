"""Jobs that the pipeline controller holds back."""

import pytest

from bot.features.pull.answer import triage_pull, triage_retest

HELD = "Waiting for pipeline condition to trigger this job"


@pytest.fixture(autouse=True)
def held(pull):
    pull.status("ci/prow/unit", "success")
    for name in ("e2e-aws", "e2e-gcp"):
        pull.status(f"ci/prow/{name}", "pending", description=HELD)


@pytest.mark.parametrize("ask", [triage_pull, triage_retest])
def test_a_placeholder_is_not_a_running_job(triage, ask):
    report = triage(ask)
    assert (report.retest.command, report.offer) == ("/pipeline required", None)
    assert "running" not in " ".join([report.verdict.category, report.verdict.summary, *report.context])


def test_the_second_stage_is_not_started_while_the_first_runs(pull, triage):
    pull.status("ci/prow/images", "pending")
    report = triage()
    assert (report.verdict.category, report.retest.command) == ("running", None)
    assert "1 job is still running" in report.verdict.summary
    assert "has not started 2 second-stage jobs" in report.verdict.summary


def test_nor_while_it_has_failed(fail, triage):
    fail("images", "wait")
    report = triage()
    assert (report.retest.command, report.suggestions) == (None, ())
