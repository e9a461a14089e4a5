"""The second verdict: a passing run's log, the installer's log, the operators' state and pods' logs."""

import json

import pytest

from bot.features.run.answer import triage_run
from tests.runs import samples as s
from tests.runs.samples import case, failed_with, quotes, records, steps_log, suite

STEP = "artifacts/e2e-aws/ipi-install-install"
INSTALLER_LOG = f"{STEP}/artifacts/.openshift_install-1790000000.log"
GATHERED = "artifacts/e2e-aws/gather-extra/artifacts"
OPERATORS = f"{GATHERED}/clusteroperators.json"
INGRESS_LOG = f"{GATHERED}/pods/openshift-ingress-operator_ingress-operator-7c9d8f5b6-x2k4p_ingress-operator.log"
GAVE_UP = "level=error msg=failed to initialize the cluster: timed out waiting for the condition"
DENIED = "failed to publish the DNS record: AccessDenied: role/ingress may not call route53:ChangeRecords"
CHATTER = "".join(f"I0921 12:00:{n:02d}.000000 1 sync.go:9] reconciled route {n}\n" for n in range(20))


def failed_install(**files):
    return failed_with(steps_log(("pre", "ipi-install-install", GAVE_UP))) | files


def installer_log(*messages):
    return "".join(f'time="2026-09-21T12:40:00Z" level=error msg="{message}"\n' for message in messages)


def operators(**unwell):
    """Each is (the minute at which it went bad, its message)."""
    items = [
        {
            "kind": "ClusterOperator",
            "metadata": {"name": name.replace("_", "-")},
            "status": {
                "conditions": [
                    {"type": "Available", "status": "True", "message": "fine"},
                    {
                        "type": "Degraded",
                        "status": "True",
                        "message": message,
                        "lastTransitionTime": f"2026-09-21T12:{minute:02d}:00Z",
                    },
                ]
            },
        }
        for name, (minute, message) in unwell.items()
    ]
    return json.dumps({"kind": "List", "items": items})


UNWELL = operators(
    console=(5, "the console route is not admitted"),
    ingress=(20, "the default router has no DNS record"),
    insights=(30, "the report upload is slow"),
)


@pytest.fixture
def stages(gcs, make_sources):
    def ask(files, path=None):
        gcs.put_run(path or s.periodic_path(), files)
        sources = make_sources()
        return list(triage_run(sources.gcs.run("", path or s.periodic_path()), sources))

    return ask


def test_the_installers_own_log_names_the_cause_that_the_step_left_out(triage):
    log = installer_log("failed to create the network: VpcLimitExceeded: no more VPCs may be made")
    report = triage(failed_install(**{INSTALLER_LOG: log}))
    assert report["verdict"]["evidence"][0]["source"] == ".openshift_install-1790000000.log"
    assert "VpcLimitExceeded" in quotes(report)[0]
    assert report["retest"]["advice"] == "wait"


def test_the_first_operator_to_go_bad_leads_and_not_one_that_depends_on_it(triage):
    report = triage(failed_install(**{OPERATORS: UNWELL}))
    assert report["verdict"]["summary"].startswith(
        "The ingress operator reports: the default router has no DNS record."
    )
    assert quotes(report)[1].startswith("failed to initialize")


def test_of_operators_that_do_not_depend_on_each_other_the_earlier_leads(triage):
    state = operators(etcd=(30, "one member is slow to answer"), insights=(10, "the report upload is refused"))
    assert triage(failed_install(**{OPERATORS: state}))["verdict"]["summary"].startswith("The insights operator")


def test_an_install_is_followed_to_the_operators_pod_log_after_a_fast_first_verdict(stages, gcs):
    other = INGRESS_LOG.replace("ingress", "console")
    files = {OPERATORS: UNWELL, INGRESS_LOG: f"{CHATTER}E0921 12:21:00.000000 1 dns.go:41] {DENIED}\n", other: CHATTER}
    first, second = stages(failed_install(**files))
    assert first.verdict.confidence == "unknown"
    assert second.cause == f"Pod ingress-operator-7c9d8f5b6-x2k4p logged: {DENIED}."
    assert [line.url.rpartition("/")[2] for line in second.verdict.evidence[:2]] == [
        INGRESS_LOG.rpartition("/")[2],
        "clusteroperators.json",
    ]
    assert not [name for name in gcs.downloads if name.endswith(other)]


def test_a_passing_error_in_a_running_operators_log_is_only_a_second_quote(triage):
    log = f"{CHATTER}E0921 12:21:00.000000 1 sync.go:41] failed to update the status: the object has been modified\n"
    report = triage(failed_install(**{OPERATORS: UNWELL, INGRESS_LOG: log}))
    assert report["verdict"]["summary"].startswith("The ingress operator reports")
    assert "has been modified" in quotes(report)[1]


def test_a_file_past_the_budget_is_listed_as_unread(triage, monkeypatch):
    monkeypatch.setattr("bot.runs.fetch.trail.TRAIL_BUDGET", len(UNWELL) + 100)
    report = triage(failed_install(**{OPERATORS: UNWELL, INGRESS_LOG: f"{CHATTER}error: {DENIED}"}))
    assert report["verdict"]["summary"].startswith("The ingress operator reports")
    assert ["reads to follow one cause" in item["reason"] for item in report["unread"]] == [True]


PANIC = (
    "panic: assignment to entry in nil map\ngoroutine 1 [running]:\nexample.com/widget/cache.Put(0x1)\n\t/src/a.go:1"
)
POD = "capi-provider-5d8f7b6c9-x2k4p"


@pytest.mark.parametrize(
    "name",
    [
        f"{GATHERED}/pods/clusters-a_{POD}_{{}}_previous.log",
        f"artifacts/e2e-aws/e2e/artifacts/TestA/namespaces/clusters-a/core/pods/logs/{POD}-{{}}-previous.log",
    ],
    ids=["gather-extra", "hypershift"],
)
def test_a_crash_looping_pod_is_followed_to_its_previous_log(triage, name):
    junit = suite(
        case("TestA/EnsureNoCrashingPods", f"util.go:9: Container manager in pod {POD} has a restartCount > 0 (3)")
    )
    logs = {
        name.format("availability"): f"{CHATTER}error: the prober lost its connection",
        name.format("manager"): CHATTER + PANIC,
        name.format("manager").replace(POD, "etcd-0"): f"{CHATTER}panic: some other pod",
    }
    report = triage(s.failed_tests({}) | {s.E2E_JUNIT: junit} | logs)
    assert report["verdict"]["summary"].startswith(f"Pod {POD} logged: panic: assignment to entry in nil map")
    assert "restartCount" in quotes(report)[1]


def test_tests_that_failed_in_child_runs_come_before_those_with_too_few_runs(triage):
    starved = "Passed 2 times, failed 0 times, skipped 0 times: we require at least 6 attempts"
    cases = [case(f"starved {n}", starved) for n in range(80)] + [
        case("routes work", "Failed: Passed 3 times, failed 7 times.")
    ]
    junit = {"artifacts/e2e-aws/aggregator/junit-aggregated.xml": suite(*cases)}
    report = triage(failed_with(steps_log(("test", "aggregator", "bye"))) | junit)
    assert report["verdict"]["summary"].startswith('"routes work" failed in 7 of 10 child runs.')


ALWAYS = "ERROR: could not find the optional plug-in directory"
FAILED_OUTPUT = f"error: the widget chart has no values file\n{CHATTER}{ALWAYS}"
PASSED_OUTPUT = f"{CHATTER}{ALWAYS}\nall done"
DEPLOY_LOG = "artifacts/e2e-aws/deploy/build-log.txt"


def deploy_failure():
    return failed_with(steps_log(("test", "deploy", "bye")), kind="periodic") | {DEPLOY_LOG: FAILED_OUTPUT}


def test_a_line_that_the_latest_pass_prints_too_is_weighed_down(stages, gcs):
    gcs.put_run(s.periodic_path(-12), records("success", kind="periodic") | {DEPLOY_LOG: "an older pass"})
    gcs.put_run(s.periodic_path(-6), records("success", kind="periodic") | {DEPLOY_LOG: PASSED_OUTPUT})
    first, second = stages(deploy_failure())
    assert first.verdict.evidence[0].text == ALWAYS
    assert second.cause == "the widget chart has no values file."


def test_the_passing_log_is_fetched_once_for_a_jobs_runs(gcs, make_sources):
    gcs.put_run(s.periodic_path(-6), records("success", kind="periodic") | {DEPLOY_LOG: PASSED_OUTPUT})
    sources = make_sources()
    for hours in (0, 1):
        gcs.put_run(s.periodic_path(hours), deploy_failure())
        *_, report = triage_run(sources.gcs.run("", s.periodic_path(hours)), sources)
        assert report.cause == "the widget chart has no values file."
    assert gcs.downloads.count(f"{s.periodic_path(-6)}/{DEPLOY_LOG}") == 1


@pytest.mark.parametrize(("target", "baseline"), [("run", "pass"), ("run", "pass.log"), ("run.log", "pass.log")])
def test_a_baseline_given_on_the_command_line(analyze, tmp_path, target, baseline):
    files = {f"run/{name}": body for name, body in deploy_failure().items()}
    files |= {"run.log": FAILED_OUTPUT, "pass.log": PASSED_OUTPUT, f"pass/{DEPLOY_LOG}": PASSED_OUTPUT}
    for name, body in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(body)
    assert quotes(analyze(tmp_path / target, "--offline"))[0] == ALWAYS
    assert "no values file" in quotes(analyze(tmp_path / target, "--offline", "--baseline", tmp_path / baseline))[0]


def test_a_baseline_that_is_not_there_is_refused_by_name(cli, tmp_path):
    outcome = cli("analyze", "-", "--baseline", tmp_path / "gone.log", stdin="error: no chart")
    assert (outcome.status, "gone.log" in outcome.err) == (1, True)
