"""The summary opens with the innermost cause, and the advice follows from its kind."""

import pytest

from bot.failures.kinds import KINDS
from tests.runs import samples as s
from tests.runs.samples import case, failed_with, quotes, steps_log, suite

pytestmark = pytest.mark.usefixtures("no_signatures")


@pytest.fixture
def step(triage):
    return lambda output, phase="test", name="deploy": triage(failed_with(steps_log((phase, name, output))))


def test_a_long_chain_is_summed_up_by_its_end(step):
    report = step("error: " + "while doing a thing: " * 20 + "the volume data-7 is read-only")
    assert (
        report["verdict"]["summary"]
        == "while doing a thing: " * 3 + "the volume data-7 is read-only. Step deploy failed."
    )


def test_a_long_line_is_shortened_around_its_decisive_words(step):
    others = ", ".join(f"{n} node(s) had taint number {n}" for n in range(12))
    report = step(f"error: 0/90 nodes are available: {others}, 60 Insufficient cpu, {others}.")
    assert "60 Insufficient cpu" in quotes(report)[0]
    assert "60 Insufficient cpu" in report["verdict"]["summary"]


def test_a_degraded_operator_gives_way_to_its_own_message_even_in_a_flake(triage):
    monitor = "[bz-DNS] clusteroperator/dns should not change condition/Degraded"
    said = "clusteroperator/{} condition/Degraded reason/Sync status/True {}"
    junit = suite(
        case("operators start", "fail [a.go:1]: Cluster operator dns is degraded"),
        case(monitor, said.format("dns", "the Corefile has an unknown plug-in")),
        case(monitor),
        case("etcd", said.format("etcd", "a member is slow")),
        case("etcd"),
    )
    report = triage(s.failed_tests({}) | {s.E2E_JUNIT: junit})
    assert report["verdict"]["summary"].startswith("The dns operator reports: the Corefile has an unknown plug-in.")
    assert report["failed_tests"] == ["operators start"]


@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("waiting for the widget volume to attach", "after printing: waiting for the widget volume to attach."),
        ('started: 0/9/11 "[sig-etcd] etcd scales up [Serial]"', 'while running "[sig-etcd] etcd scales up".'),
    ],
)
def test_a_timeout_says_what_was_stuck(step, last, said):
    report = step(f"{last}\n{s.TIMED_OUT}")
    assert report["verdict"]["summary"] == f"Step deploy was stopped at its 2h limit, {said}"
    assert not [line for line in quotes(report) if line.startswith("started:")]


def test_a_tools_timeout_that_the_step_got_over_is_not_the_steps(step):
    report = step("level=warning msg=the query exceeded the configured timeout, retrying\nerror: the chart is invalid")
    assert (report["verdict"]["category"], quotes(report)[0]) == ("step", "error: the chart is invalid")


def test_a_tests_name_is_said_once(cli):
    names = [f"TestCase{letter}" for letter in "ABCDEFGH"]
    junit = suite(*(case(name, f"the {name[-1].lower() * 4} widget broke") for name in names))
    reply = cli("analyze", "-", "--offline", stdin=junit).out
    assert [reply.count(name) for name in names] == [1] * len(names)


def test_more_failures_than_keep_their_text_are_all_counted(triage):
    output = "".join(f"--- FAIL: TestN{n} (0.1s)\n    a_test.go:1: no\n" for n in range(620))
    assert "and 619 more tests" in triage(failed_with(s.container_log("unit", output)))["verdict"]["summary"]


def test_a_monitors_junit_alone_does_not_hide_the_tests_that_the_log_names(triage):
    output = 'fail [a.go:1]: no route\nfailed: (2s) 2026-09-21T12:00:00 "[sig-a] b"\nFailing tests:\n\n[sig-a] b\n'
    monitor = {s.E2E_JUNIT.replace("junit_e2e", "e2e-monitor-tests"): suite(case("[bz-etcd] is quiet", "it fired"))}
    report = triage(failed_with(steps_log(("test", "openshift-e2e-test", output))) | monitor)
    assert report["failed_tests"] == ["[sig-a] b", "[bz-etcd] is quiet"]


@pytest.mark.parametrize(
    "failure",
    [
        "[FAILED] Expected <string>: done to contain substring <string>: VcpuLimitExceeded",
        'quota_test.go:9: expected error "VcpuLimitExceeded", got nil',
    ],
)
def test_the_text_that_a_test_expected_is_not_its_error(triage, configure, failure):
    configure("")
    report = triage(s.failed_tests({}) | {s.E2E_JUNIT: suite(case("quota is reported", failure))})
    assert (report["verdict"]["category"], report["verdict"]["rule"]) == ("test", "")


def test_a_bare_timeout_says_nothing_about_whose_it_is(step):
    report = step("error: timed out waiting for the condition", "pre")
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == ("unknown", "retest")
    assert report["retest"]["reason"].startswith("Rerun once. A second failure")


ADVICE = [
    ("An error occurred (NoSuchEntity) when calling the GetRole operation: no role ci-a", "wait"),
    ("An error occurred (AccessDenied) when calling the PutObject operation: bucket ci-a is closed", "wait"),
    ("ERROR: (gcloud.compute.create) Quota 'CPUS' exceeded. Limit: 24.0", "wait"),
    ("error: reading the image ci/tools:v9: manifest unknown", "wait"),
    ("Error: Status code: 404 for http://mirror.example.com/8/repomd.xml", "wait"),
    ("/bin/bash: line 4: ZONE: unbound variable", "wait"),
    (
        "W: Failed to fetch http://deb.example.com/Packages 404 Not Found\nE: Some index files failed to download.",
        "wait",
    ),
    ("error: reading the bucket: googleapi: Error 403: ci may not list it", "wait"),
    ("panic: assignment to entry in nil map", "wait"),
    ("pkg/a.go:4:2: undefined: newWidget", "fix"),
    ("curl: (56) Recv failure: Connection reset by peer", "retest"),
    ("ERROR: The zone us-east1-b does not have enough resources available", "retest"),
    ("Error from server (Forbidden): secrets is forbidden: user ci cannot list them", "wait"),
    ("AttributeError: 'NoneType' object has no attribute 'lower'", "wait"),
    ("error: another widget operation is in progress", "retest"),
    ("error: it failed", "retest"),
]


@pytest.mark.parametrize(("line", "advice"), ADVICE, ids=lambda value: value[:30])
def test_a_step_and_a_paste_get_advice_by_the_kind_of_error(step, analyze, line, advice):
    assert step(line)["retest"]["advice"] == advice
    assert analyze("-", "--offline", stdin=line)["retest"]["advice"] == advice


@pytest.mark.parametrize(
    ("log", "advice"),
    [
        (s.container_log("lint", 'level=error msg="Timeout exceeded: try a longer --timeout"'), "retest"),
        (s.build_log("bin", "cp: cannot stat 'bin/widget': No such file or directory"), "fix"),
        (s.build_log("bin", "go: example.com/a@v1: read tcp 10.0.0.1:443: connection reset by peer"), "retest"),
        (steps_log(("post", "gather", "error: the bucket does not exist")), "retest"),
        (steps_log(("pre", "ipi-install", 'error: Get "https://api.ci-op-a.test:6443": no such secret')), "retest"),
    ],
    ids=["a linter's timeout", "a build's missing file", "a build's download", "clean-up", "the cluster under test"],
)
def test_the_advice_depends_on_what_was_running(triage, log, advice):
    assert triage(failed_with(log))["retest"]["advice"] == advice


@pytest.mark.parametrize(
    ("failure", "advice"),
    [("paint_test.go:41: got blue, want green", "fix"), ("fail [test/extended/a.go:41]: pod a not found", "retest")],
)
def test_a_pasted_unit_test_fails_again_and_an_e2e_test_may_not(analyze, failure, advice):
    assert analyze("-", "--offline", stdin=suite(case("paints", failure)))["retest"]["advice"] == advice


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS.terms if kind.name != "other-runs"], ids=lambda kind: kind.name
)
def test_each_kind_of_error_has_a_next_step(step, kind):
    retest = step(f"error: deploying the widget: {kind.examples[0]}")["retest"]
    assert retest["advice"] == ("wait" if kind.rerun == "fails" else "retest")
    assert "until the script is fixed" not in retest["reason"]


@pytest.mark.parametrize(
    ("output", "confidence"),
    [
        ("/bin/bash: line 4: ZONE: unbound variable", "proven"),
        ("error: the widget chart has two values files", "likely"),
        ("error: context deadline exceeded", "unknown"),
    ],
)
def test_how_sure(step, output, confidence):
    assert step(output)["verdict"]["confidence"] == confidence


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("timestamps-go-test.txt", "reference-go-test.txt"),
        ("line-numbers-go-test.txt", "reference-go-test.txt"),
        ("colour-codes-go-test.txt", "reference-go-test.txt"),
        ("spyglass-junit-wrapper.txt", "reference-go-test.txt"),
        ("line-numbers-own-line.txt", "reference-build-log.txt"),
    ],
)
def test_awkward_pastes_read_like_clean_ones(shared, analyze, name, reference):
    got, wanted = (analyze(shared / "awkward" / file, "--offline") for file in (name, reference))
    assert (got["verdict"], got["failed_tests"], got["retest"]["advice"]) == (wanted["verdict"], ["TestPlan"], "fix")


@pytest.mark.parametrize(
    ("name", "category", "advice"),
    [
        ("bootstrap-prefix-compile.txt", "build", "fix"),
        ("unit-junit.xml", "test", "fix"),
        ("junit_operator.xml", "test", None),
    ],
)
def test_awkward_files(shared, analyze, name, category, advice):
    report = analyze(shared / "awkward" / name, "--offline")
    assert report["verdict"]["category"] == category
    assert advice in (None, report["retest"]["advice"])


def test_a_pastes_make_target_says_what_was_running(analyze):
    report = analyze(
        "-", "--offline", stdin="The licence header differs in pkg/a.go\nmake: *** [Makefile:9: verify] Error 1"
    )
    assert (quotes(report)[0], report["retest"]["advice"]) == (
        "The licence header differs in pkg/a.go",
        "fix",
    )


@pytest.mark.parametrize(
    ("failure", "output"),
    [
        ("2 events happened too often\n\nthe widget volume could not be mounted: wrong fs type", ""),
        (
            "a_test.go:8: Failed: the widget volume could not be mounted\na_test.go:9: timed out waiting",
            "",
        ),
        (
            "fail [a.go:9]: timed out waiting for the condition",
            "error: the widget volume could not be mounted: wrong fs type",
        ),
    ],
    ids=["a heading", "a timeout", "a message that says nothing"],
)
def test_a_tests_symptom_gives_way_to_its_detail(triage, failure, output):
    report = triage(s.failed_tests({}) | {s.E2E_JUNIT: suite(case("mounts", failure, output))})
    assert "the widget volume could not be mounted" in report["verdict"]["summary"].partition(". mounts failed")[0]


def test_a_test_with_a_specific_error_leads_one_with_a_vague_error(triage):
    report = triage(s.failed_tests({"a": "context deadline exceeded", "b": "the router rejects the wildcard host"}))
    assert report["failed_tests"] == ["b", "a"]


COMPILE = "pkg/a.go:4:2: undefined: newWidget"
NO_TAG = "failed to wait for importing imagestreamtags: quay.example/a:b: manifest unknown"
# Each of these holds when its own rule is there, and only then.
RULES = {
    "a compile error": (s.build_log("bin", COMPILE), "fix", "Fix the quoted line"),
    "a unit test, whatever its error says": (
        s.container_log("unit", "--- FAIL: TestA (0.0s)\n    a_test.go:9: got: access denied\nFAIL"),
        "fix",
        "Run the test locally",
    ),
    "a refusal in a lint step": (s.container_log("lint", "error: fetching the rules: access denied"), "wait", "permi"),
    "an install's unfamiliar error": (
        steps_log(("pre", "ipi-install", "level=error msg=the load balancer has two listeners")),
        "retest",
        "Rerun once",
    ),
    "a lost connection to the cluster": (
        steps_log(("test", "deploy", "error: dial tcp 10.0.0.1:6443: connection refused")),
        "retest",
        "Rerun once",
    ),
    "the job's configuration": (s.summary("tests[0]: no", reason="validating_config"), "wait", "openshift/release"),
}


@pytest.mark.parametrize(("log", "advice", "words"), RULES.values(), ids=RULES)
def test_each_rule_gives_its_own_reason(triage, log, advice, words):
    retest = triage(failed_with(log))["retest"]
    assert (retest["advice"], words in retest["reason"]) == (advice, True)


def test_a_lasting_error_outweighs_the_retest_of_a_symptoms_signature(triage, configure):
    configure("")
    report = triage(failed_with(s.graph_log("[release:latest]", NO_TAG, "importing_release")))
    assert (report["verdict"]["rule"], report["retest"]["advice"]) == ("input-image-unavailable", "wait")


def test_the_installers_own_shutdown_is_not_the_cause(step):
    report = step(
        "level=warning msg=process cluster-api-provider-azure exited with error: signal: killed\n"
        "level=error msg=failed to initialize the cluster: Cluster operator dns is not available"
    )
    assert "operator dns is not available" in quotes(report)[0]
    assert not any("killed" in quote for quote in quotes(report))


def test_a_clusters_address_is_short_in_the_summary_and_whole_in_the_quote(step):
    host = "oauth-openshift.apps.ci-op-k2x9-1f3a.ci.example.test"
    report = step(f"error: route https://{host}/healthz returns 503 Service Unavailable")
    assert "oauth-openshift.apps…/healthz returns 503" in report["verdict"]["summary"]
    assert host in quotes(report)[0]


def test_an_aggregated_test_without_its_message_gives_way_to_one_with_it(analyze):
    log = (
        "Test Failed! suite=[root], testCase=[sig-node] pods should not hit a manifest unknown error\n"
        "  manifest unknown error'\n"
        "Test Failed! suite=[root], testCase=[sig-cli] oc works\n"
        "Message: Passed 2 times, failed 0 times, skipped 0 times: we require at least 6 attempts\n"
    )
    assert analyze("-", "--offline", stdin=log)["verdict"]["summary"].startswith("Too few child runs")
