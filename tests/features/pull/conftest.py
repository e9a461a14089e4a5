import json
import time
from itertools import count

import pytest

from bot.features.pull.answer import triage_pull
from bot.formats.links import PullLink, first_id_at
from testbed.jira import JiraStandIn

FAILURES = {
    "retest": ("infrastructure", "the mirror dropped the connection"),
    "fix": ("build", "the widget does not compile"),
    "wait": ("infrastructure", "the cloud account is suspended"),
    "override": ("step", "the shared script is broken"),
}
SIGNATURES = "".join(
    f'[[signatures]]\nname = "sample-{advice}"\npattern = "{line}"\nexample = "{line}"\n'
    f'explanation = "{line.capitalize()}."\ncategory = "{category}"\nadvice = "{advice}"\n'
    for advice, (category, line) in FAILURES.items()
)


@pytest.fixture
def token(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)


@pytest.fixture
def jira(monkeypatch):
    with JiraStandIn() as standin:
        for name, value in standin.environment.items():
            monkeypatch.setenv(name, value)
        yield standin


@pytest.fixture
def policy(configure):
    """Sets the config, with one signature for each kind of advice so that the built-in ones do not matter here."""

    def write(toml=""):
        configure(SIGNATURES + toml)

    write()
    return write


@pytest.fixture
def pull(github, policy):
    return github.add_pull("acme/widgets", 7)


@pytest.fixture
def fail(pull, gcs, sippy):
    """Fails a job on the PR as Prow does: a run in the bucket, a status, and a row in the failure comment."""
    rows, ids = {}, count(int(first_id_at(time.time() - 3 * 3600)), 1 << 22)

    def add(name, advice="retest", required=True, listed=True, state="failure", detail="", **spec):
        job, run_id = spec.get("job", f"pull-ci-acme-widgets-main-job-{len(rows)}"), str(next(ids))
        refs = {"org": "acme", "repo": "widgets", "pulls": [{"number": 7, "sha": pull.sha}]}
        spec = {"context": f"ci/prow/{name}", "rerun_command": f"/test {name}", **spec}
        prowjob = {
            "metadata": {"labels": {"prow.k8s.io/is-optional": str(not required).lower()}},
            "spec": {"type": "presubmit", "job": job, "refs": refs, **spec},
            "status": {"state": state, "build_id": run_id},
        }
        files = {
            "prowjob.json": json.dumps(prowjob),
            "finished.json": json.dumps({"timestamp": int(time.time()) - 3600, "result": state.upper()}),
            "build-log.txt": f"starting\nerror: {FAILURES[advice][1]} {detail}\n",
        }
        url = gcs.put_run(f"pr-logs/pull/acme_widgets/7/{job}/{run_id}", files)
        pull.status(spec["context"], "failure", url)
        rows[job] = (spec["context"], url, required, spec["rerun_command"]) if listed else None
        pull.comments[:] = [comment for comment in pull.comments if "<!-- test report -->" not in comment["body"]]
        pull.report_failures(filter(None, rows.values()))
        return url

    return add


@pytest.fixture
def triage(pull, make_sources):
    """The complete answer about the PR."""
    return lambda ask=triage_pull: list(ask(PullLink("acme", "widgets", 7), make_sources()))[-1]
