"""A sample Component Readiness view, served in Sippy's shapes. The regressions are invented."""

import zlib
from dataclasses import dataclass, field
from typing import Any

from bot.formats.links import first_id_at
from handlers.demo.sample_runs import stamp
from handlers.demo.standins.server import Call
from handlers.demo.standins.sippy import DemoSippy

Json = dict[str, Any]

RELEASE, BASE_RELEASE, VIEW = "5.0", "4.22", "5.0-main"
API = "/component_readiness"
JOB = "periodic-ci-sample-nightly-5.0-e2e"
RUNS, BASE_RUNS = 40, 200
HOURS_BETWEEN_RUNS = 4


@dataclass
class Regressed:
    """Fails in `failures` runs from `began` on. Those with the same `began` fail in the same runs.

    One that is not `listed` left the list at `closed`, or else just now.
    """

    test: str
    failures: int
    began: float
    component: str = "Networking / router"
    platform: str = "aws"
    error: str = ""
    bug: str = ""
    status: int = -400
    listed: bool = True
    runs: int = RUNS
    closed: float | None = None

    @property
    def id(self) -> int:
        return zlib.crc32(f"{self.test} {self.platform}".encode())

    @property
    def starts(self) -> list[float]:
        return [self.began + number * HOURS_BETWEEN_RUNS * 3600 for number in range(self.failures)]


@dataclass
class SampleView:
    """`shapes` can hold Sippy's own `summary`, `record` and `view`, whose other keys are then sent as well."""

    sippy: DemoSippy
    generated: float
    regressed: list[Regressed] = field(default_factory=list)
    shapes: dict[str, Json] = field(default_factory=dict)

    def __post_init__(self) -> None:
        view = {**self.shapes.get("view", {}), "name": VIEW, "sample_release": {"release": RELEASE}}
        self.sippy.answers |= {
            API: self._report,
            f"{API}/views": [view, view | {"name": f"{RELEASE}-rosa"}],
            f"{API}/regressions": lambda _call: [self._record(one) for one in self.regressed] or None,
            f"{API}/test_details": self._details,
            "/tests/outputs": self._outputs,
        }

    def _report(self, _call: Call) -> Json:
        listed = [one for one in self.regressed if one.listed]
        rows = [
            {
                "component": name,
                "columns": [{"regressed_tests": [self._summary(r) for r in listed if r.component == name]}],
            }
            for name in sorted({"Etcd", "Networking / router", *(one.component for one in self.regressed)})
        ]
        return {"generated_at": stamp(self.generated), "rows": rows}

    def _summary(self, one: Regressed) -> Json:
        failures = one.failures if one.listed else 0
        return self.shapes.get("summary", {}) | {
            **_names(one),
            "variants": {"Network": "ovn", "Platform": one.platform},
            "status": one.status if one.listed else 0 if one.runs else -100,
            "sample_stats": {"release": RELEASE, "success_count": one.runs - failures, "failure_count": failures},
            "base_stats": {"release": BASE_RELEASE, "success_count": BASE_RUNS - 2, "failure_count": 2},
        }

    def _record(self, one: Regressed) -> Json:
        triage = {"id": 1, "url": f"https://jira.example.com/browse/{one.bug}", "bug": {"status": "ASSIGNED"}}
        return self.shapes.get("record", {}) | {
            **_names(one),
            "id": one.id,
            "variants": ["Network:ovn", f"Platform:{one.platform}"],
            "opened": stamp(one.began),
            "closed": {"Time": stamp(one.closed or self.generated), "Valid": not one.listed},
            "triages": [triage] if one.bug else None,
            "job_runs": [{"prowjob_run_id": first_id_at(at), "start_time": stamp(at)} for at in one.starts],
            "views": [{"view_name": VIEW, "active": one.listed}],
        }

    def _details(self, call: Call) -> Json:
        wanted = call.query["testId"], call.query.get("Platform")
        found = [one for one in self.regressed if (_names(one)["test_id"], one.platform) == wanted]
        return {"analyses": [self._summary(one) for one in found]}

    def _outputs(self, call: Call) -> list[Json]:
        return [
            {"url": f"https://prow.example.com/view/gs/sample/logs/{JOB}/{first_id_at(at)}", "output": one.error}
            for one in self.regressed
            if one.test == call.query["test"] and one.error
            for at in one.starts[-10:]
        ]


def _names(one: Regressed) -> Json:
    return {"test_name": one.test, "test_id": f"sample:{zlib.crc32(one.test.encode())}", "component": one.component}
