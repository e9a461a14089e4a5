"""Sample job runs, written for the demo. The repository, the people and the failures are invented."""

import json
from datetime import UTC, datetime
from typing import Any

from bot.formats.links import first_id_at
from handlers.demo.standins.deck import DemoDeck
from handlers.demo.standins.gcs import DemoGcs

ORG, REPO = "sample-org", "sample-operator"
TARGET = "e2e-aws-ovn"
JOB = f"pull-ci-{ORG}-{REPO}-main-{TARGET}"
SHA = "5a" * 20
TEST = "[sig-network] Services should serve endpoints on every node"
NODE = "ip-10-0-41-7.ec2.internal"
E2E = f"artifacts/{TARGET}/openshift-e2e-test"
SECONDS = 7200


def stamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def put_run(
    gcs: DemoGcs,
    pull: int,
    started: float,
    files: dict[str, Any],
    passed: bool = False,
    repo: str = REPO,
    deck: DemoDeck | None = None,
) -> str:
    """Stores a finished presubmit run, has any `deck` list it, and returns its link."""
    run_id, job = first_id_at(started), JOB.replace(REPO, repo)
    refs = {"org": ORG, "repo": repo, "base_ref": "main", "pulls": [{"number": pull, "sha": SHA}]}
    spec = {"type": "presubmit", "job": job, "context": f"ci/prow/{TARGET}", "rerun_command": f"/test {TARGET}"}
    times = {"startTime": stamp(started), "completionTime": stamp(started + SECONDS)}
    status = {"state": "success" if passed else "failure", "build_id": run_id, **times}
    finished = {"timestamp": int(started + SECONDS), "passed": passed, "result": "SUCCESS" if passed else "FAILURE"}
    records: dict[str, dict[str, Any]] = {
        "prowjob.json": {"spec": {**spec, "refs": refs}, "status": status},
        "started.json": {"timestamp": int(started)},
        "finished.json": {**finished, "revision": SHA},
    }
    path = f"pr-logs/pull/{ORG}_{repo}/{pull}/{job}/{run_id}"
    link = gcs.put_run(path, {name: json.dumps(record) for name, record in records.items()} | files)
    if deck:
        deck.jobs.append({**records["prowjob.json"], "status": {**status, "url": link}})
    return link


def no_lease(started: float) -> dict[str, Any]:
    error = 'failed to acquire lease for "aws-quota-slice": resources not found'
    return {
        "build-log.txt": f"INFO[{stamp(started)}] Acquiring leases for test {TARGET}: [aws-quota-slice]\n"
        + _ending(started, f"step {TARGET} failed: {error}", "utilizing_lease:acquiring_lease")
    }


def node_outage(started: float) -> dict[str, Any]:
    """One test fails while a node is unreachable, and another flakes."""
    suite = f"{datetime.fromtimestamp(started, UTC):%Y%m%d-%H%M%S}"
    error = f"fail [service.go:1312]: no answer from the endpoint on {NODE}: dial tcp 10.131.0.9:8080: i/o timeout"
    flaky = "[sig-cli] oc can list builds"
    cases = [
        f'<testcase name="{TEST}"><failure>{error}</failure></testcase>',
        f'<testcase name="{flaky}"><failure>fail [cli.go:77]: list was empty</failure></testcase>',
        *(f'<testcase name="{name}"/>' for name in (flaky, *(f"[sig-apps] sample case {n}" for n in range(40)))),
    ]
    junit = f'<testsuite name="openshift-tests">{"".join(cases)}</testsuite>'
    step = f"{TARGET}-openshift-e2e-test"
    failure = f'step {TARGET} failed: "{TARGET}" test steps failed: "{TARGET}" pod "{step}" failed'
    return {
        "build-log.txt": f"INFO[{stamp(started)}] Running step {step}.\n"
        f"INFO[{stamp(started + SECONDS)}] Step {step} failed after 1h2m0s.\n"
        f"INFO[{stamp(started + SECONDS)}] Step phase test failed after 1h2m0s.\n"
        + _ending(started, failure, "executing_multi_stage_test"),
        f"{E2E}/build-log.txt": "error: 1 blocking fail, 0 informing fail, 41 pass, 1 flaky, 0 skip (1h2m0s)\n",
        f"{E2E}/artifacts/junit/junit_e2e__{suite}.xml": junit,
        f"{E2E}/artifacts/junit/e2e-timelines_spyglass_{suite}.json": json.dumps({"items": _intervals(started)}),
    }


def _ending(started: float, error: str, reason: str) -> str:
    at = stamp(started + SECONDS)
    return (
        f"ERRO[{at}] Some steps failed:\nERRO[{at}]\n  * could not run steps: {error}\n"
        f"INFO[{at}] Reporting job state 'failed' with reason 'executing_graph:step_failed:{reason}'\n"
    )


def _intervals(started: float) -> list[dict[str, Any]]:
    def item(source: str, keys: dict[str, str], at: int, seconds: int, level: str, **notes: str) -> dict[str, Any]:
        message = {"reason": notes.get("reason", ""), "humanMessage": notes.pop("text", ""), "annotations": notes}
        times = {"from": stamp(started + at), "to": stamp(started + at + seconds)}
        return {"level": level, "source": source, "locator": {"keys": keys}, "message": message, **times}

    backend = {"backend-disruption-name": "ingress-to-console-new-connections"}
    return [
        *(item("E2ETest", {"e2e-test": f"case {n}"}, 2400 + 90 * n, 60, "Info", status="Passed") for n in range(40)),
        item("NodeState", {"node": NODE}, 4190, 140, "Warning", reason="NotReady", text="node is not ready"),
        item("E2ETest", {"e2e-test": TEST}, 4200, 95, "Error", status="Failed"),
        item("Disruption", backend, 4196, 11, "Error", reason="DisruptionBegan", text="stopped responding"),
    ]
