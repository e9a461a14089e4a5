"""Of several errors printed together, the one that explains the others leads."""

import pytest

from tests.runs import samples as s
from tests.runs.samples import failed_with, quotes, steps_log

pytestmark = pytest.mark.usefixtures("no_signatures")


@pytest.fixture
def step(triage):
    return lambda *lines, name="deploy": triage(failed_with(steps_log(("test", name, "\n".join(lines)))))


@pytest.fixture
def pasted(paste):
    return lambda *lines: paste("\n".join(lines))


RESET = "error: fetching the chart: read tcp 192.0.2.1:443: connection reset by peer"
INVALID = "error: widget.yaml: unknown field spec.colour"
MISSING = 'error: the widget "blue" was not found'


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ((INVALID, "ERROR: failed to set up the widgets"), "unknown field"),
        (("Error: the zone has only spot machines left", "FATAL a: b: could not apply it: exit status 1"), "spot"),
        (("tool: libwidget.so.2: version `W_2' not found", "Could not start the tool, giving up"), "W_2"),
        (("error: timed out waiting for the widget", "status:", "  message: no chart found in channel 4"), "no chart"),
        ((INVALID, "+ oc get widget blue", MISSING), "unknown field"),
        ((RESET, "+ cd chart", "/bin/bash: line 4: cd: chart: No such file or directory"), "connection reset"),
        (("fatal: early EOF", "fatal: the pack has an invalid header"), "early EOF"),
        (("FATAL ERROR: heap out of memory", "./b.sh: line 9: 71 Aborted (core dumped) yarn build"), "heap"),
    ],
)
def test_the_line_that_says_why_leads(step, lines, cause):
    report = step(*lines)
    assert cause in quotes(report)[0]
    assert cause in report["verdict"]["summary"].partition(". ")[0] or report["verdict"]["confidence"] == "unknown"


def test_a_failed_download_is_worth_a_rerun_though_the_script_stopped_at_a_missing_file(step):
    report = step(RESET, "/bin/bash: line 4: cd: chart: No such file or directory")
    assert (report["verdict"]["category"], report["retest"]["advice"]) == ("infrastructure", "retest")


@pytest.mark.parametrize(
    "earlier",
    [
        [INVALID, *(f"created widget number {'x' * n}" for n in range(1, 30))],
        ["level=info msg=optional metrics are off: 404 Not Found"],
        ["error: Get https://api.ci-op-1.example.com:6443/version: connection refused"],
    ],
    ids=["far away", "routine", "the cluster under test"],
)
def test_an_unrelated_line_explains_nothing(step, earlier):
    assert "blue" in quotes(step(*earlier, MISSING))[0]


def test_an_error_with_a_reason_of_its_own_keeps_the_lead(step):
    assert "spec.colour" in quotes(step(MISSING, INVALID))[0]


def test_terraform_s_pointer_into_the_configuration_is_not_quoted(step):
    report = step(
        "ERROR Error: the image rhcos-9 is in another region",
        "ERROR   with aws_instance.bootstrap,",
        'ERROR   on main.tf line 94, in resource "aws_instance" "bootstrap":',
        'ERROR   94: resource "aws_instance" "bootstrap" {',
    )
    assert quotes(report) == ["ERROR Error: the image rhcos-9 is in another region"]


def test_an_operator_s_refusal_is_found_in_its_progressing_condition(step):
    report = step(
        "level=info msg=Cluster operator image-registry Progressing is True with Error: no bucket: AccessDenied",
        "level=error msg=Cluster operator image-registry Degraded is True with Down: The deployment does not exist",
        "level=error msg=failed to initialize the cluster: Cluster operator image-registry is not available",
    )
    assert report["verdict"]["summary"].startswith("The image-registry operator reports: no bucket: AccessDenied.")


def test_the_words_of_a_diff_or_of_a_compared_value_are_not_errors(pasted):
    diff = pasted("diff --git a/en.json b/en.json", "@@ -1,2 +1,3 @@", '+  "Connection refused": "Connection refused",')
    compared = pasted('    a_test.go:9: got "timeout is 0", want "too short"', "--- FAIL: TestLimits (0.00s)")
    assert (diff["retest"]["advice"], compared["retest"]["advice"]) == ("fix", "fix")


def test_a_suite_that_cannot_start_leads_over_its_clean_up_and_is_not_rerun(pasted):
    report = pasted(
        "[BeforeSuite] [FAILED] [0.012 seconds]",
        "  [FAILED] Unexpected error:",
        "      fork/exec /usr/local/bin/etcd: no such file or directory",
        "  occurred",
        "[AfterSuite] [PANICKED] [0.000 seconds]",
        "  [PANICKED] Test Panicked",
        "--- FAIL: TestE2E (17.46s)",
    )
    assert report["verdict"]["summary"].startswith("fork/exec /usr/local/bin/etcd: no such file or directory.")
    assert report["retest"]["advice"] == "wait"


def test_an_ansible_error_is_not_harmless_for_a_word_in_it(pasted):
    assert "removed" in pasted("ERROR! [DEPRECATED]: The yaml callback was removed.")["verdict"]["summary"]


def test_a_remark_under_a_pasted_log_is_not_its_error(pasted):
    log = s.container_log("verify", "make: *** No rule to make target 'verify'.  Stop.")
    log = log[: log.index("one or more containers exited")] + "one or more containers exited"
    assert "No rule to make target" in quotes(pasted(log, "Happens on every backport."))[0]


def test_a_release_step_is_explained_by_its_pod_s_output(pasted):
    report = pasted(
        s.info("Logs for container release in pod release-latest:"),
        'error: unable to create a release: no input image tag named "widget"',
        s.summary(
            'could not run steps: step [release:latest] failed: release "release-latest" failed: the pod '
            "ci-op-1/release-latest failed after 1m (failed containers: release): ContainerFailed"
        ),
    )
    assert "no input image tag" in quotes(report)[0]


NO_CAPACITY = "event for data: ProvisioningFailed: failed to create the disk: ZONE_RESOURCE_POOL_EXHAUSTED"


@pytest.mark.parametrize("message", ["Expected\n    <bool>: false\nto be true", "pod web never became ready"])
def test_a_test_that_says_little_is_explained_by_a_fault_that_it_logged(triage, message):
    report = triage(s.failed_tests({"volumes mount": f"{NO_CAPACITY}\nfail [a.go:1]: {message}"}))
    assert "ZONE_RESOURCE_POOL_EXHAUSTED" in quotes(report)[0]


def test_a_thing_that_a_test_logged_as_not_there_yet_explains_nothing(triage):
    report = triage(
        s.failed_tests({"pods start": 'error: pods "web" not found\nfail [a.go:1]: web never became ready'})
    )
    assert "never became ready" in quotes(report)[0]


def test_a_test_that_saw_the_fault_leads_over_one_that_saw_its_effect(triage):
    failures = {"pods start": "fail [a.go:1]: pod web never became ready", "volumes mount": NO_CAPACITY}
    assert "ZONE_RESOURCE_POOL_EXHAUSTED" in quotes(triage(s.failed_tests(failures)))[0]


def test_a_container_that_exited_is_explained_by_its_last_error(step):
    report = step(
        'level=error msg=Cluster operator etcd Degraded is True with Pods: container "etcd" is terminated:'
        " Error: I0219 11:00:12.114 1 a.go:8] starting\\nPodsDegraded: F0219 11:00:42.907 1 b.go:2] the WAL is corrupt",
        "level=error msg=failed to initialize the cluster: Cluster operator etcd is degraded",
    )
    assert "the WAL is corrupt" in report["verdict"]["summary"]


def test_an_operator_that_never_settles_is_explained_by_its_progressing_condition(step):
    report = step(
        "level=error msg=Cluster operator ingress Progressing is True with Rolling: one router has no free port",
        "level=error msg=These cluster operators were not stable: [ingress]",
    )
    assert report["verdict"]["summary"].startswith("The ingress operator reports: one router has no free port.")


def test_a_cause_is_found_inside_ansibles_dump(step):
    report = step(
        "fatal: [localhost]: FAILED! => {",
        '"msg": "non-zero return code",',
        '"stderr_lines": [',
        '"starting",',
        '"ModuleNotFoundError: No module named widget"',
        "]",
        "}",
    )
    assert "No module named widget" in quotes(report)[0]
