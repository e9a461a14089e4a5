import time

import pytest

from handlers.demo.sample_payload import ERROR, HOUR, JOBS, PULLS, SampleGitHub, failed_step, put_periodic, tag_at
from testbed.faults import Faulty
from tests.running_bot import *

TITLES = {pull: title for pull, (title, _, _) in PULLS.items()}


class GitHubWithFiles(Faulty, SampleGitHub):
    pass


@pytest.fixture
def github(monkeypatch):
    with GitHubWithFiles() as standin:
        monkeypatch.setenv("GITHUB_API_URL", standin.url)
        for pull, (_, path, added) in PULLS.items():
            standin.add_files(pull, path, added)
        yield standin


class Stream:
    """Adds payloads ten hours apart, the first of them accepted."""

    def __init__(self, releases, gcs):
        self.releases, self.gcs, self.cut, self.runs = releases, gcs, time.time() - 200 * HOUR, 0
        self.first = self.add("Accepted")

    def failed(self, job, files=None, earlier=()):
        """`files` are a run's, or its step's last line."""
        urls = [self._put(job, one) for one in (*earlier, files or ERROR)]
        return {"state": "Failed", "url": urls[-1], "previousAttemptURLs": urls[:-1]}

    def all_failed(self, files=None):
        return {job: self.failed(job, files) for job in JOBS}

    def add(self, phase="Rejected", jobs=None, pulls=None, **more):
        self.cut += 10 * HOUR
        passing = {job: {"state": "Succeeded"} for job in JOBS}
        self.releases.add(tag_at(self.cut), phase, passing | (jobs or {}), pulls, **more)
        return tag_at(self.cut)

    def broken(self, phase="Rejected", **more):
        """A payload that adds the culprit, and in which every job fails."""
        return self.add(phase, self.all_failed(), TITLES, **more)

    def _put(self, job, files):
        self.runs += 1
        return put_periodic(
            self.gcs, job, self.cut + self.runs, failed_step(files) if isinstance(files, str) else files
        )


@pytest.fixture
def stream(releases, gcs, github):
    return Stream(releases, gcs)
