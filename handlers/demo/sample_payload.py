"""A sample stream whose last two payloads were rejected. The repositories, the PRs and the failure are invented."""

import json
from datetime import UTC, datetime
from typing import Any

from bot.formats.links import first_id_at
from handlers.demo.sample_runs import ORG, SECONDS, stamp
from handlers.demo.standins.gcs import DemoGcs
from handlers.demo.standins.github import DemoGitHub
from handlers.demo.standins.releases import DemoReleases

HOUR = 3600
STREAM = "5.0.0-0.nightly"
JOBS = ("aws-ovn-serial", "aws-ovn-techpreview", "metal-ipi-ovn")
ERROR = 'error: failed to extract test binaries: "/usr/bin/widget-tests-ext.gz" does not exist in image widget'
# The title, the changed file and the added line of each PR that the first bad payload adds.
PULLS = {
    f"{ORG}/sample-tests#310": ("Run the widget tests", "pkg/binaries.go", 'path: "/usr/bin/widget-tests-ext.gz",'),
    f"{ORG}/sample-router#88": ("Log slow reloads", "pkg/reload.go", 'log.Info("slow reload")'),
    f"{ORG}/sample-console#1204": ("Sort projects by name", "src/projects.ts", "projects.sort(byName);"),
}


class SampleGitHub(DemoGitHub):
    def add_files(self, pull: str, path: str, added: str) -> None:
        """A PR that adds one line, as a reader without a token sees it."""
        file = {"filename": path, "status": "modified", "changes": 1, "patch": f"@@ -10,0 +11 @@\n+{added}"}
        self._answers[f"/repos/{pull.replace('#', '/pulls/')}/files"] = [file]


def put_stream(releases: DemoReleases, gcs: DemoGcs, github: SampleGitHub, now: float) -> str:
    """Stores three payloads and returns the newest one's tag."""
    releases.add(tag_at(now - 26 * HOUR), "Accepted", {job: {"state": "Succeeded"} for job in JOBS})
    for pull, (_, path, added) in PULLS.items():
        github.add_files(pull, path, added)
    first = {pull: title for pull, (title, _, _) in PULLS.items()}
    for cut, pulls in ((now - 16 * HOUR, first), (now - 6 * HOUR, {f"{ORG}/sample-router#91": "Update OWNERS"})):
        jobs = {job: {"state": "Failed", "url": put_periodic(gcs, job, cut, failed_step(ERROR))} for job in JOBS}
        releases.add(tag_at(cut), "Rejected", jobs, pulls)
    return tag_at(now - 6 * HOUR)


def tag_at(moment: float) -> str:
    return f"{STREAM}-{datetime.fromtimestamp(moment, UTC):%Y-%m-%d-%H%M%S}"


def put_periodic(gcs: DemoGcs, name: str, started: float, files: dict[str, Any]) -> str:
    """Stores a failed run of a payload's job and returns its link."""
    job, run_id = f"periodic-ci-{ORG}-nightly-5.0-e2e-{name}", first_id_at(started)
    status = {"state": "failure", "build_id": run_id, "startTime": stamp(started)}
    records = {
        "prowjob.json": {"spec": {"type": "periodic", "job": job}, "status": status},
        "finished.json": {"timestamp": int(started + SECONDS), "passed": False, "result": "FAILURE"},
    }
    return gcs.put_run(f"logs/{job}/{run_id}", {name: json.dumps(record) for name, record in records.items()} | files)


def failed_step(output: str, step: str = "openshift-e2e-test", phase: str = "test") -> dict[str, Any]:
    at = "2026-01-01T00:00:00Z"
    failure = f'step e2e failed: "e2e" {phase} steps failed: "e2e" pod "e2e-{step}" failed: '
    failure += f"the pod ci-op-sample/e2e-{step} failed after 1m0s (failed containers: test): ContainerFailed"
    return {
        "build-log.txt": f"INFO[{at}] Running step e2e-{step}.\nINFO[{at}] Step e2e-{step} failed after 1m0s.\n"
        f"INFO[{at}] Step phase {phase} failed after 1m0s.\n"
        f"ERRO[{at}] Some steps failed:\nERRO[{at}]\n  * could not run steps: {failure}\n",
        f"artifacts/e2e/{step}/build-log.txt": f"{output}\n",
    }
