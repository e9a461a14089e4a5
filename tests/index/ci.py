"""A Prow for the index to follow: each run is in the bucket, and in Deck's list while it is under a day old."""

import json
import time
from datetime import UTC, datetime

import pytest

from bot.formats.links import first_id_at
from testbed.ci_search import CiSearchStandIn
from testbed.deck import DeckStandIn
from tests.runs import samples as s

__all__ = ["ci", "ci_search", "deck"]

REPO = "openshift/widget"
OTHER_JOB = "pull-ci-openshift-widget-main-e2e-gcp"
DNS_LOG = s.container_log("unit", "error: lookup mirror.example.com on 10.0.0.2:53: no such host")
VENDOR_LOG = s.build_log("widget", "go: inconsistent vendoring in /src:")
PASS = None
LENGTH = 1800


class Ci:
    """Runs are placed by how many hours ago they started. `log` is a build log, a run's files, or PASS."""

    def __init__(self, gcs, deck, cli, configure):
        self.gcs, self.deck, self._cli, self._configure = gcs, deck, cli, configure
        self.now = time.time()
        self.follow()

    def follow(self, index=f'repos = ["{REPO}"]', other=""):
        self._configure(f"{other}\n{self.deck.config}[index]\n{index}")

    def run(self, pull, ago, log=s.LEASE_LOG, job=s.JOB, repo=REPO, sha=None, state=None, optional=False):
        started, (org, _, name) = self.now - ago * 3600, repo.partition("/")
        run_id, state = str(int(first_id_at(started)) + pull), state or ("failure" if log else "success")
        path = f"pr-logs/pull/{org}_{name}/{pull}/{job}/{run_id}" if pull else f"logs/{job}/{run_id}"
        refs, test = {"org": org, "repo": name}, job.partition("-main-")[2]
        spec = {"type": "periodic", "job": job, "extra_refs": [refs]}
        if pull:
            refs["pulls"] = [{"number": pull, "sha": sha or f"{pull:040d}"}]
            spec = {"type": "presubmit", "job": job, "refs": refs, "context": f"ci/prow/{test}"}
            spec["rerun_command"] = f"/test {test}"
        status = {"state": state, "build_id": run_id, "startTime": _stamp(started), "url": self.gcs.put_run(path, {})}
        files = dict(log) if isinstance(log, dict) else {"build-log.txt": log or "PASS\n"}
        if state != "pending":
            status["completionTime"] = _stamp(started + LENGTH)
            files["finished.json"] = json.dumps({"result": state.upper(), "timestamp": int(started + LENGTH)})
        labels = {"prow.k8s.io/is-optional": str(optional).lower()}
        record = {"kind": "ProwJob", "metadata": {"labels": labels}, "spec": spec, "status": status}
        self.deck.jobs[:] = [other for other in self.deck.jobs if other["status"]["url"] != status["url"]]
        self.deck.jobs += [record] if ago < 24 else []
        return self.gcs.put_run(path, {**files, "prowjob.json": json.dumps(record)})

    def index(self):
        outcome = self._cli("index")
        assert outcome.status == 0, outcome.err
        return outcome.out

    def ask(self, *call):
        outcome = self._cli(*call, "--json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    def words(self, *call):
        return self._cli(*call).out

    def causes(self, *repo):
        return [one["data"] for one in self.ask("status", *repo)["findings"] if one["rule"] == "shared-cause"]


def _stamp(at):
    return f"{datetime.fromtimestamp(at, UTC):%FT%TZ}"


@pytest.fixture
def deck():
    with DeckStandIn() as standin:
        yield standin


@pytest.fixture
def ci_search(monkeypatch):
    with CiSearchStandIn() as standin:
        monkeypatch.setenv("CI_SEARCH_URL", standin.url)
        yield standin


@pytest.fixture
def ci(gcs, deck, ci_search, github, sippy, cli, configure):
    return Ci(gcs, deck, cli, configure)
