import json
import time

import pytest

from bot.formats.links import first_id_at
from handlers.demo import sample_runs
from handlers.demo.sample_payload import failed_step, put_periodic
from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from tests.index.ci import *
from tests.running_bot import *

SIGNATURE = """[[signatures]]
name = "suspended"
pattern = "the cloud account is suspended"
example = "the cloud account is suspended"
explanation = "The cloud account is suspended."
category = "infrastructure"
advice = "wait"
"""


@pytest.fixture
def later(bot, slack):
    """Lets the next look fall due, and gives the words of what that posted in a channel."""

    def advance(seconds=700, channel=CHANNEL):
        before = len(slack.posted(channel))
        bot.at((bot.now or time.time()) + seconds)
        return [words_of(message) for message in slack.posted(channel)[before:]]

    return advance


@pytest.fixture
def watch(bot, slack):
    """Starts a watch, and gives the words that the channel sees."""

    def start(text, channel=CHANNEL):
        assert bot.ask(f"watch {text}", channel=channel) is None
        return words_of(slack.posted(channel)[-1])

    return start


class WatchedPull:
    name = f"{sample_runs.ORG}/{sample_runs.REPO}#7"

    def __init__(self, github, gcs):
        self.thread = github.add_pull(self.name.partition("#")[0], 7, sha=sample_runs.SHA)
        self._gcs, self._started = gcs, time.time() - 9 * 3600

    def fail(self, test, error, optional=False):
        self._started += 60
        run_id, job = first_id_at(self._started), sample_runs.JOB.replace(sample_runs.TARGET, test)
        refs = {"org": sample_runs.ORG, "repo": sample_runs.REPO, "pulls": [{"number": 7, "sha": self.thread.sha}]}
        names = {"job": job, "context": f"ci/prow/{test}", "rerun_command": f"/test {test}"}
        prowjob = {
            "metadata": {"labels": {"prow.k8s.io/is-optional": str(optional).lower()}},
            "spec": {"type": "presubmit", "refs": refs, **names},
            "status": {"state": "failure", "build_id": run_id},
        }
        records = {"prowjob.json": json.dumps(prowjob), "finished.json": '{"result": "FAILURE"}'}
        path = f"pr-logs/pull/{sample_runs.ORG}_{sample_runs.REPO}/7/{job}/{run_id}"
        self.thread.status(names["context"], "failure", self._gcs.put_run(path, records | failed_step(error)))


@pytest.fixture
def pull(github, gcs, configure, monkeypatch):
    configure(SIGNATURE)
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    return WatchedPull(github, gcs)


class WatchedJob:
    name = f"periodic-ci-{sample_runs.ORG}-nightly-5.0-e2e-aws"

    def __init__(self, gcs):
        self._gcs, self.started = gcs, time.time() - 20 * 3600

    def run(self, error=None, step="openshift-e2e-test", started=None):
        """It passes unless it is given an error."""
        self.started += 600
        if error:
            return put_periodic(self._gcs, "aws", started or self.started, failed_step(error, step))
        finished = {"finished.json": '{"passed": true, "result": "SUCCESS"}'}
        return self._gcs.put_run(f"logs/{self.name}/{first_id_at(started or self.started)}", finished)


@pytest.fixture
def job(gcs):
    return WatchedJob(gcs)
