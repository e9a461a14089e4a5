"""The first step that really failed and the line that explains it, with the built-in signatures switched off."""

import pytest

from tests.runs import samples as s
from tests.runs.samples import case, failed_with, finding, quotes, steps_log, suite

pytestmark = pytest.mark.usefixtures("no_signatures")


CHATTER = "\n".join(f"copied file-{name}.yaml" for name in "abcdefghijkl")
PANIC = """panic: assignment to entry in nil map

goroutine 1 [running]:
runtime.mapassign(0x1, 0x2)
\t/usr/lib/go/src/runtime/map.go:578 +0x1
example.com/widget/pkg/cache.(*Store).Put(0xc000010000)
\t/src/pkg/cache/store.go:12 +0x2"""

OUTPUTS = {
    "wrappers": ("error: bucket policy is malformed\nmake: *** [Makefile:3: up] Error 1\nexit status 1", "malformed"),
    "chatter after the error": (f"Error: region mars-1 is unknown\n{CHATTER}", "mars-1"),
    "teardown after the exit": (
        "error: chart has no values file\n+ exit 1\n+ rm state\nERROR: cannot remove state: No such file",
        "no values file",
    ),
    "a saved status": ("error: latency too high\n+ rc=1\nerror: upload was slow\n+ exit 1", "latency"),
    "a saved status that did not matter": (f"+ rc=1\n{CHATTER}\nError: it never got ready\n+ exit 1", "never got"),
    "the last install attempt": (
        "error: quota exceeded\nInstaller exit with code 4\nerror: bad disk\nInstaller exit with code 4",
        "bad disk",
    ),
    "teardown in a trap": ("Failed to render the chart\n+ cleanup\nerror: namespace not found", "render the chart"),
    "a crash outranks its effects": (
        f"{PANIC}\nerror: output.json not found",
        "nil map … example.com/widget/pkg/cache",
    ),
    "info lines that mention errors": (
        'level=error msg=disk too small\nlevel=info msg="failed to find an optional file: not found"',
        "disk too small",
    ),
    "json logs": ('{"level":"error","msg":"Apply failed","error":"field is immutable"}\nbye', "Apply failed: field is"),
    "python": (
        "Traceback (most recent call last):\n  File \"run.py\", line 3, in main\n    go()\nKeyError: 'zone'",
        "KeyError: 'zone'",
    ),
    "ansible": (
        'fatal: [host]: FAILED! => {\n    "changed": false,\n    "msg": "No package matching widgetd"\n}\n'
        "host : ok=3 changed=1 unreachable=0 failed=1\nPLAY [diagnostics] ***\nerror: no kubeconfig is set\n"
        "host : ok=2 changed=2 unreachable=0 failed=0",
        "No package matching widgetd",
    ),
    "a long chain keeps its end": ("error: " + "while doing a thing: " * 40 + "the disk is read-only", "is read-only"),
}


@pytest.mark.parametrize(("output", "expected"), OUTPUTS.values(), ids=OUTPUTS)
def test_the_first_quote_is_the_line_that_explains(triage, output, expected):
    assert expected in quotes(triage(failed_with(steps_log(("test", "deploy", output)))))[0]


@pytest.mark.parametrize(
    "survived",
    [
        "error: mirror is down\nRetrying in 5 seconds\nDownload succeeded",
        'fatal: [host]: FAILED! => {"msg": "mirror is down"}\n...ignoring',
    ],
)
def test_an_error_that_the_script_got_over_is_not_quoted(triage, survived):
    report = triage(failed_with(steps_log(("test", "deploy", f"{survived}\nthe manifest is invalid for this API"))))
    assert quotes(report) == ["the manifest is invalid for this API"]


@pytest.mark.parametrize(
    ("phase", "step", "output", "category"),
    [
        ("pre", "ipi-install-install", "level=error msg=failed to create the network", "install"),
        ("pre", "ipi-install-install", "/bin/bash: line 9: ZONE: unbound variable", "step"),
        ("pre", "ipi-conf-aws", "error: no zone matches", "step"),
        ("pre", "ipi-conf-aws", "curl: (28) Failed to connect to example.com: Connection timed out", "infrastructure"),
        ("pre", "ofcir-acquire", "error: pool is empty", "infrastructure"),
        ("test", "e2e", "error: dial tcp 10.0.0.1:6443: connect: connection refused", "step"),
        ("test", "e2e", "Provisioning failed: the cluster is in state error", "install"),
        ("test", "cluster-upgrade", "error: still at the old version", "upgrade"),
        ("test", "fips-scan", "error: binary is not dynamically linked", "test"),
        ("test", "e2e", f"{s.TIMED_OUT}\n" + "still shutting down\n" * 400, "timeout"),
        ("post", "gather-extra", "error: could not list pods", "step"),
    ],
    ids=lambda value: value[:20],
)
def test_the_category_follows_from_the_step_and_its_error(triage, phase, step, output, category):
    report = triage(failed_with(steps_log((phase, step, output))))
    assert report["verdict"]["category"] == category
    assert (report["run"]["failed_phase"], report["run"]["failed_step"]) == (phase, step)


def test_a_failed_teardown_is_listed_and_not_blamed(triage):
    report = triage(failed_with(steps_log(("pre", "ipi-conf", "error: no zone"), ("post", "gather", "fatal: no API"))))
    assert quotes(report) == ["error: no zone"]
    assert finding(report, "other-steps")["data"] == {"steps": ["gather"]}


def test_a_best_effort_step_and_an_observer_are_not_blamed(triage):
    real = '"e2e-aws" pod "e2e-aws-deploy" ' + s.pod_failure("e2e-aws-deploy", "error: no such chart")
    operator = suite(
        case("Run multi-stage test e2e-aws - e2e-aws-a-best-effort container test", "error: optional"),
        case("Run multi-stage test e2e-aws - e2e-aws-observers-watch container test", "error: interrupted"),
        case("Run multi-stage test test phase", real),
        name="step graph",
    )
    report = triage({"artifacts/junit_operator.xml": operator})
    assert (report["run"]["failed_step"], quotes(report)) == ("deploy", ["error: no such chart"])


def test_the_steps_own_log_is_preferred_to_its_echo(triage):
    own = {"artifacts/e2e-aws/deploy/build-log.txt": f"error: the real cause\n{CHATTER}"}
    evidence = triage(failed_with(steps_log(("test", "deploy", "bye"))) | own)["verdict"]["evidence"][0]
    assert (evidence["text"], evidence["source"]) == ("error: the real cause", "deploy/build-log.txt")


def test_silence_is_called_unknown(triage):
    report = triage(failed_with(steps_log(("test", "deploy", "+ helm upgrade widget\n+ exit 1"))))
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == ("unknown", "retest")
    assert quotes(report) == ["+ helm upgrade widget"]


def test_an_install_quotes_the_operator_that_the_others_depend_on(triage):
    operators = ("authentication", "console", "ingress", "monitoring")
    output = "\n".join(f"level=error msg=Cluster operator {name} Available is False with Why: no" for name in operators)
    output += "\nlevel=error msg=failed to initialize the cluster: Some cluster operators are not available"
    first, second, *_ = quotes(triage(failed_with(steps_log(("pre", "ipi-install-install", output)))))
    assert first.startswith("Cluster operator ingress")
    assert second.startswith("failed to initialize")


def test_a_setup_steps_junit_explains_it_but_holds_no_failed_test(triage):
    junit = {"artifacts/e2e-aws/create-hostedcluster/junit.xml": suite(case("rollout", "error: it never completed"))}
    report = triage(failed_with(steps_log(("pre", "create-hostedcluster", "+ exit 1"))) | junit)
    assert (report["verdict"]["category"], report["failed_tests"]) == ("install", [])
    assert quotes(report) == ["error: it never completed"]


def test_only_blocking_failures_count(triage):
    files = s.failed_tests({})
    files[s.E2E_JUNIT] = suite(
        case("flake", "boom"), case("flake"), case("new", "boom", lifecycle="informing"), case("real", "no route")
    )
    files["artifacts/e2e-aws/gather-extra/artifacts/junit/junit_health.xml"] = suite(case("afterwards", "degraded"))
    report = triage(files)
    assert (report["failed_tests"], quotes(report)) == (["real"], ["no route"])
    assert finding(report, "not-blocking")["data"] == {"flaky": 1, "informing": 1}


def test_errors_logged_before_a_tests_message_are_not_quoted(triage):
    junit = suite(case("real", "error: not there yet, polling\nfail [a.go:1]: no route"))
    assert quotes(triage(s.failed_tests({}) | {s.E2E_JUNIT: junit})) == ["fail [a.go:1]: no route"]


def test_thirty_tests_with_one_error_are_one_cause(triage):
    failures = {"[sig-cli] odd one": "wrong flag"}
    failures |= {f"[sig-apps] test {n}": f"dial tcp 10.0.{n}.1:53: no route to host" for n in range(30)}
    report = triage(s.failed_tests(failures))
    assert report["verdict"]["summary"] == (
        "dial tcp 10.0.0.1:53: no route to host. "
        '"[sig-apps] test 0" and 30 more tests failed in step openshift-e2e-test, 30 of them with this error.'
    )
    assert "no route to host" in quotes(report)[0]
    assert len(quotes(report)) == 2


def test_many_different_errors_are_listed_in_the_thread(triage):
    errors = ("nodes lack routes", "wrong flag given", "bad image name", "slow disk writes")
    report = triage(s.failed_tests({f"test {error[0]}": error for error in errors}))
    assert [quote.partition(": ")[2] for quote in quotes(report)] == list(errors[:3])
    listed = finding(report, "test-errors")["details"]
    assert listed == ["test w: quoted above", "test b: quoted above", "test s: slow disk writes"]


GO_TEST = """--- FAIL: TestSync (0.01s)
    --- FAIL: TestSync/empty (0.00s)
        sync_test.go:31: got 2 widgets, want 0
    --- PASS: TestSync/full (0.00s)
FAIL
FAIL\texample.com/widget\t0.02s
make: *** [Makefile:9: test] Error 1"""
COMPILE = "pkg/a.go:4:2: undefined: newWidget\nmake: *** [Makefile:4: build] Error 1"
LINT = "pkg/a.go:9:1: exported func Run lacks a comment (revive)"
CONFLICT = "CONFLICT (content): Merge conflict in go.mod\nAutomatic merge failed; fix conflicts and then commit."
NO_IMAGE = "failed to import the tag: timed out"


@pytest.mark.parametrize(
    ("log", "category", "advice", "quoted"),
    [
        (s.container_log("unit", GO_TEST), "test", "fix", "got 2 widgets"),
        (s.container_log("unit", COMPILE), "build", "fix", "undefined: newWidget"),
        (s.container_log("lint", LINT), "test", "fix", "lacks a comment"),
        (s.build_log("widget", COMPILE), "build", "fix", "undefined: newWidget"),
        (s.build_log("src", CONFLICT, "cloning_source"), "build", "fix", "CONFLICT"),
        (s.build_log("src", "fatal: early EOF", "cloning_source"), "infrastructure", "retest", "early EOF"),
        (s.LEASE_LOG, "infrastructure", "retest", "aws-quota-slice"),
        (s.graph_log("[input:base]", NO_IMAGE, "tagging_input_image"), "infrastructure", "retest", "import the tag"),
        (s.summary("tests[0].as: is required", reason="loading_args:validating_config"), "config", "wait", "required"),
    ],
    ids=["unit", "unit build", "lint", "image", "conflict", "clone", "lease", "input", "config"],
)
def test_presubmits(triage, log, category, advice, quoted):
    report = triage(failed_with(log))
    assert (report["verdict"]["category"], report["retest"]["advice"]) == (category, advice)
    assert quoted in quotes(report)[0]
    assert report["retest"]["command"] == ("/test e2e-aws" if advice == "retest" else None)


def test_a_go_parent_collapses_into_its_subtest(triage):
    assert triage(failed_with(s.container_log("unit", GO_TEST)))["failed_tests"] == ["TestSync/empty"]


@pytest.mark.parametrize(
    ("own", "expected"),
    [("a.go:1: created it", ["TestA/Teardown"]), ("a.go:1: failed to create it", ["TestA", "TestA/Teardown"])],
)
def test_a_failed_teardown_does_not_hide_its_parents_own_error(triage, own, expected):
    junit = suite(case("TestA/Teardown", "a.go:9: failed to delete it"), case("TestA", own))
    assert triage(s.failed_tests({}) | {s.E2E_JUNIT: junit})["failed_tests"] == expected


def test_a_silent_install_is_placed_by_its_junit(triage):
    stages = suite(*(case(f"install should succeed: {stage}", "failed") for stage in ("overall", "cluster bootstrap")))
    junit = {"artifacts/e2e-aws/gather-must-gather/artifacts/junit_install.xml": stages}
    report = triage(failed_with(steps_log(("pre", "ipi-install-install", "copying the logs to storage"))) | junit)
    assert "at the cluster bootstrap stage" in report["verdict"]["summary"]
    assert (quotes(report)[0], report["failed_tests"]) == ("install should succeed: cluster bootstrap", [])


def test_a_suite_with_no_results_is_not_blamed_on_the_noise_in_its_log(triage):
    output = "level=error msg=pod logged an error: denied\nerror: failed due to a MonitorTest failure"
    report = triage(failed_with(steps_log(("test", "openshift-e2e-test", output))))
    assert (report["verdict"]["category"], quotes(report)) == ("test", ["error: failed due to a MonitorTest failure"])


def test_a_credential_in_the_error_is_masked(triage):
    report = triage(failed_with(steps_log(("test", "deploy", "error: login failed with password=hunter2hunter2"))))
    assert quotes(report) == ["error: login failed with password=[masked]"]
