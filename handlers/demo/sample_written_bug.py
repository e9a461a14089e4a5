"""A bug as a person would write it, its job's runs, and a second report of it. All of it is invented."""

import json

from bot.formats.links import first_id_at
from handlers.demo.sample_payload import failed_step, put_periodic
from handlers.demo.sample_runs import ORG
from handlers.demo.standins.gcs import DemoGcs

HOUR = 3600
NAME = "vsphere-ovn"
SUMMARY = "The vSphere nightly is red again"
ERROR = "fail [pvc.go:88]: volume was never attached: datastore sample-ds-2 has no free disk slots"
RUNS = "......xx.xxx"
GAP = 4 * HOUR
DUPLICATE_SUMMARY = "Storage e2e tests cannot attach volumes"
DUPLICATE = f"We keep hitting this in CI:\n{{noformat}}\n{ERROR}\n{{noformat}}"


def put_failing_runs(gcs: DemoGcs, now: float) -> str:
    """Stores the job's runs, and returns the bug's description."""
    link = _put_runs(gcs, RUNS, now - GAP * len(RUNS))
    return f"h2. Description of problem\n\nThe job has been failing for a while. Could someone look?\n\n{link}"


def _put_runs(gcs: DemoGcs, marks: str, first: float) -> str:
    """`x` failed and `.` passed. Gives the link of the last that failed."""
    link = ""
    for number, mark in enumerate(marks):
        started = first + number * GAP
        if mark == "x":
            link = put_periodic(gcs, NAME, started, failed_step(ERROR))
        else:
            finished = json.dumps({"timestamp": int(started + HOUR), "passed": True, "result": "SUCCESS"})
            path = f"logs/periodic-ci-{ORG}-nightly-5.0-e2e-{NAME}/{first_id_at(started)}"
            gcs.put_run(path, {"finished.json": finished})
    return link
