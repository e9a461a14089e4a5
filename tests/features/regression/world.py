"""A Sippy that works out its answers from a list of runs, and is as strict about its parameters as the real one."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlencode

from bot.formats.links import first_id_at
from handlers.demo.standins.server import json_answer
from tests.features.regression.forms import COMPONENT, SIPPY, TEST, TEST_ID, VARIANTS

DAY = 86_400
TODAY = time.time() // DAY * DAY
JOB = "periodic-ci-openshift-release-main-nightly-4.22-e2e-gcp-ovn-serial"
ERROR = "fail [dns.go:88]: lookup kubernetes.default on 172.30.0.10:53: server misbehaving"
CLEAN = "." * 60
BROKEN = "x.xx ..xx .x.x"
OTHER_ERROR = "fail [pods.go:12]: image pull was refused: quota exhausted"
STREAM = "4.22.0-0.nightly"
API = "/component_readiness"


def stamp(moment):
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def date(days_ago):
    return stamp(TODAY - days_ago * DAY)[:10]


def null_time(moment):
    return {"Time": stamp(moment) if moment else "0001-01-01T00:00:00Z", "Valid": bool(moment)}


def stats(failures, total):
    return {"success_count": total - failures, "failure_count": failures, "flake_count": 0}


@dataclass
class Run:
    started: float
    failed: bool
    job: str = JOB
    failed_tests: int = 0
    error: str = ERROR

    @property
    def id(self):
        return str(int(first_id_at(self.started)) + len(self.job))

    @property
    def path(self):
        return f"logs/{self.job}/{self.id}"

    @property
    def url(self):
        return f"https://prow.ci.openshift.org/view/gs/test-platform-results-public/{self.path}"

    @property
    def payload(self):
        return f"{STREAM}-{datetime.fromtimestamp(self.started - 600, UTC):%Y-%m-%d-%H%M%S}"


def runs(strip, ending=0, job=JOB):
    """Four runs a day, the last late on the day before `ending` days ago. `x` failed, and `M` in a mass failure."""
    marks = strip.replace(" ", "")
    first = TODAY - ending * DAY - len(marks) * DAY / 4 + 3600
    return [Run(first + n * DAY / 4, mark != ".", job, {"x": 1, "M": 40}.get(mark, 0)) for n, mark in enumerate(marks)]


@dataclass
class Regressed:
    runs: list
    test: str = TEST
    test_id: str = TEST_ID
    variants: dict = field(default_factory=lambda: dict(VARIANTS))
    base: dict = field(default_factory=lambda: {JOB: (0, 120)})
    bug: str = ""
    resolved: float | None = None
    closed: float | None = None


class World:
    def __init__(self, sippy):
        self.tests = []
        self.pulls = {}
        self.sippy = sippy
        view = {"name": "4.22-main", "sample_release": {"release": "4.22"}, "advanced_options": {"pity_factor": 5}}
        sippy.answers |= {
            f"{API}/views": [view],
            f"{API}/test_details": self._details,
            f"{API}/regressions": lambda call: [self.record(test) for test in self.tests] or None,
            API: self._report,
            "/job/run/payload": lambda call: [{"payload": run.payload} for _, run in self._runs(call)],
            "/job/run/summary": lambda call: {
                "testFailures": {t.test: r.error for t, r in self._runs(call) if r.failed}
            },
            "/releases/tags": lambda call: [{"release_tag": tag} for tag in self.pulls],
            "/payloads/diff": lambda call: self.pulls.get(call.query["toPayload"]),
        }

    def add(self, *arguments, **options):
        self.tests.append(test := Regressed(*arguments, **options))
        number = len(self.tests)
        self.sippy.answers[f"{API}/regressions/{number}"] = lambda call: self.record(test)
        self.sippy.answers[f"{API}/triages/{number}"] = lambda call: (
            self._triage(test)
            | {"regressions": [self.record(other) | {"triages": None} for other in self.tests if other.bug == test.bug]}
        )
        return test

    def link(self, test=None, ending=0):
        """The link of a bug that was filed `ending` days ago."""
        test, end = test or self.tests[0], TODAY - ending * DAY
        window = {"sampleStartTime": stamp(end - 7 * DAY), "sampleEndTime": stamp(end - 1)}
        query = {"sampleRelease": "4.22", "testId": test.test_id, "dbGroupBy": ",".join(test.variants), **test.variants}
        query |= {key: value.replace("T", " ").rstrip("Z") for key, value in window.items()}
        return f"{SIPPY}{API}/test_details?{urlencode(query)}"

    def record(self, test):
        failed = [run for run in test.runs if run.failed]
        return {
            "id": self.tests.index(test) + 1,
            "release": "4.22",
            "component": COMPONENT,
            "test_id": test.test_id,
            "test_name": test.test,
            "variants": [f"{key}:{value}" for key, value in test.variants.items()],
            "opened": stamp(failed[0].started),
            "closed": null_time(test.closed),
            "last_failure": null_time(failed[-1].started),
            "triages": [self._triage(test)] if test.bug else None,
            "job_runs": [
                {"prowjob_run_id": run.id, "start_time": stamp(run.started), "test_failures": run.failed_tests}
                for run in failed
            ],
            "views": [{"view_name": "4.22-main", "active": not test.closed}],
        }

    def _triage(self, test):
        return {
            "id": self.tests.index(test) + 1,
            "url": f"https://redhat.atlassian.net/browse/{test.bug}",
            "bug": {"key": test.bug, "status": "Verified" if test.resolved else "POST", "summary": "secret summary"},
            "resolved": null_time(test.resolved),
        }

    def _runs(self, call):
        return [(test, run) for test in self.tests for run in test.runs if run.id == call.query["prow_job_run_id"]]

    def _comparison(self, test, start=TODAY - 7 * DAY, end=None):
        end = end or time.time()
        sample = [run for run in test.runs if start <= run.started <= end]
        window = {"release": "4.22", "Start": stamp(start), "End": stamp(end)}
        return sample, {
            "status": -400,
            "sample_stats": stats(sum(run.failed for run in sample), len(sample)) | window,
            "base_stats": stats(*map(sum, zip(*test.base.values(), strict=True))) | {"release": "4.21"},
        }

    def _names(self, test):
        return {"test_name": test.test, "test_id": test.test_id, "component": COMPONENT, "variants": test.variants}

    def _report(self, call):
        regressed = [self._comparison(test)[1] | self._names(test) for test in self.tests if not test.closed]
        return {"rows": [{"component": COMPONENT, "columns": [{"regressed_tests": regressed}]}]}

    def _details(self, call):
        query = call.query
        keys = query["dbGroupBy"].split(",") if "dbGroupBy" in query else list(VARIANTS)
        times = [query.get(name, "now") for name in ("sampleStartTime", "sampleEndTime")]
        if any(key not in query for key in keys) or any(text != "now" and "T" not in text for text in times):
            return json_answer({"code": 400, "message": "error querying component test details"}, 400)
        start, end = (None if text == "now" else datetime.fromisoformat(text).timestamp() for text in times)
        asked = [t for t in self.tests if t.test_id == query["testId"]]
        test = next((t for t in asked if all(query.get(k, v) == v for k, v in t.variants.items())), Regressed([]))
        sample, analysis = self._comparison(test, start or TODAY - 7 * DAY, end)
        analysis["job_stats"] = [self._job(test, job, sample) for job in sorted({*test.base, *(r.job for r in sample)})]
        return self._names(test) | {"jira_component": COMPONENT, "analyses": [analysis]}

    def _job(self, test, job, sample):
        own = [run for run in sample if run.job == job]
        return {
            "sample_job_name": job,
            "sample_stats": stats(sum(run.failed for run in own), len(own)),
            "base_stats": stats(*test.base.get(job, (0, 0))),
            "sample_job_run_stats": [
                {
                    "job_url": run.url,
                    "job_run_id": run.id,
                    "start_time": stamp(run.started),
                    "test_stats": stats(int(run.failed), 1),
                    "test_failures": run.failed_tests,
                }
                for run in own
            ],
        }
