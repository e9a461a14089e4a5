import json
from xml.sax.saxutils import escape, quoteattr

import pytest

from bot.features.regression.answer import triage_regression
from tests.features.regression.world import World


def junit(results, suite="openshift-tests"):
    """`results` maps a test to its failure text, or to None if it passed."""
    cases = (
        f"<testcase name={quoteattr(name)}>{f'<failure>{escape(text)}</failure>' if text else ''}</testcase>"
        for name, text in results.items()
    )
    return f"<testsuite name={quoteattr(suite)}>{''.join(cases)}</testsuite>"


@pytest.fixture
def world(sippy, gcs):
    return World(sippy)


@pytest.fixture
def store_run(gcs):
    """Puts a run in the bucket whose test step has these results. `files` are added to it."""

    def store(path, results, files=(), step="openshift-e2e-test", output="error: 1 fail", phase="test"):
        failed = any(results.values()) or not results
        steps = {
            f"Run multi-stage test e2e - e2e-{step} container test": output if failed else None,
            f"Run multi-stage test {phase} phase": f'"e2e" {phase} steps failed: "e2e" pod "e2e-{step}" failed'
            if failed
            else None,
        }
        stored = {
            "finished.json": json.dumps({"timestamp": 1, "result": "FAILURE" if failed else "SUCCESS"}),
            "build-log.txt": "INFO[2026-03-02T00:00:00Z] Running multi-stage test e2e\n",
            "artifacts/junit_operator.xml": junit(steps, "step graph"),
            f"artifacts/e2e/{step}/artifacts/junit/junit_e2e__20260302-000000.xml": junit(results),
        }
        gcs.put_run(path, stored | dict(files))

    return store


@pytest.fixture
def ask(world, make_sources):
    return lambda text, **options: triage_regression(text, make_sources(), **options)


def finding(report, rule):
    (found,) = (finding for finding in report.findings if finding.rule == rule)
    return found
