"""Which line the cause finder puts first, for each tool and each shape of log."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.failures.failed_test import offered_by_test
from bot.failures.output import baseline_of, offered_by_output
from bot.failures.ranking import confidence, rank

CHATTER = "\n".join(f"copied file-{number}.yaml" for number in range(5000))


def in_output(output, usual=frozenset()):
    return rank(offered_by_output(output, "log", usual))


def texts(ranked):
    return [candidate.text for candidate in ranked]


RUNNERS = {
    "travis": """travis_time:start:1
error: optional cache is missing
travis_time:start:2
{}
The command "make check" exited with 2.
travis_time:start:3
fatal: no coverage to upload
Done. Your build exited with 1.""",
    "github": """##[group]Run make check
echo "ERROR: generated files are inconsistent"
##[endgroup]
{}
##[error]Process completed with exit code 2.
Post job cleanup.
fatal: not a git repository""",
    "jenkins": """[widget] $ /bin/sh -xe /tmp/jenkins1.sh
{}
Build step 'Execute shell' marked build as failure
ERROR: no reports found to publish
Finished: FAILURE""",
    "make": "{}\nmake: *** [Makefile:3: check] Error 1\nerror: cannot remove the state: No such file",
}


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_the_failed_command_is_read_and_not_what_surrounds_it(runner):
    assert texts(in_output(runner.format("could not open the schema")))[0] == "could not open the schema"


def test_a_failed_command_with_no_error_word_gives_its_last_words():
    ranked = in_output(RUNNERS["travis"].format("README.md has two titles"))
    assert (ranked[0][:2], confidence(ranked)) == (("README.md has two titles", "last-words"), "unknown")


TOOLS = {
    "gcc": (
        "a.c:3:1: error: unknown type name 'foo'\n    3 | foo x;\n      | ^~~\na.c:9:2: error: 'x' undeclared\n"
        "make: *** [a.o] Error 1",
        "compile",
        "a.c:3:1: error: unknown type name 'foo'",
    ),
    "rustc": (
        "error[E0425]: cannot find value `x`\n  |\nerror: could not compile `widget` due to 1 previous error",
        "compile",
        "error[E0425]: cannot find value `x`",
    ),
    "maven": (
        "[ERROR] /src/A.java:[4,26] cannot find symbol\n[INFO] BUILD FAILURE\n[ERROR] -> [Help 1]\n"
        "[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
        "compile",
        "[ERROR] /src/A.java:[4,26] cannot find symbol",
    ),
    "gradle": (
        "StoreTest > keepsOrder FAILED\n    java.lang.IllegalStateException: empty\n        at a.B.c(B.java:3)\n"
        "FAILURE: Build failed with an exception.\nExecution failed for task ':test'.\nBUILD FAILED in 3s",
        "assertion",
        "java.lang.IllegalStateException: empty",
    ),
    "golangci-lint": ("a.go:9:1: Run lacks a comment (revive)", "finding", "a.go:9:1: Run lacks a comment (revive)"),
    "flake8": ("a.py:1:80: E501 line too long\nexit status 1", "finding", "a.py:1:80: E501 line too long"),
    "eslint": (
        "/src/a.js\n  2:7  error  'x' is unused  no-unused-vars\n✖ 1 problem (1 error, 0 warnings)",
        "finding",
        "2:7  error  'x' is unused  no-unused-vars",
    ),
    "diff": (
        'diff --git a/a.go b/a.go\nindex 1..2\n--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-\tx := 1\n+\tpanic("error: no")',
        "finding",
        "diff --git a/a.go b/a.go … - x := 1",
    ),
    "stale files": ("api.md is out of date\nexit status 1", "finding", "api.md is out of date"),
    "go-cmp": (
        'a_test.go:12: wrong names (-want +got):\n  []string{\n- \t"error: a",\n+ \t"b",\n  }\nFAIL',
        "assertion",
        'a_test.go:12: wrong names (-want +got): - "error: a", + "b",',
    ),
    "jest": (
        '● adds\n  expect(received).toBe(expected)\n  Expected: "refused"\n  Received: "boom"\n  > 4 | expect(a)\n'
        "Test Suites: 1 failed, 1 total\nerror Command failed with exit code 1.",
        "assertion",
        'expect(received).toBe(expected) Expected: "refused" Received: "boom"',
    ),
    "pip": (
        "ModuleNotFoundError: No module named 'numpy'\nerror: metadata-generation-failed",
        "error",
        "ModuleNotFoundError: No module named 'numpy'",
    ),
    "go race": (
        "WARNING: DATA RACE\nWrite at 0x1 by goroutine 9:\n  example.test/widget/pkg.Put()\n      pkg/a.go:3 +0x1",
        "crash",
        "WARNING: DATA RACE … example.test/widget/pkg.Put",
    ),
    "go timeout": (
        "panic: test timed out after 10m0s\nFAIL\tpkg\t600.1s",
        "crash",
        "panic: test timed out after 10m0s",
    ),
    "cargo test": (
        "---- adds stdout ----\nthread 'adds' panicked at src/a.rs:3:5:\nassertion `left == right` failed\n  left: 1\n"
        " right: 2\ntest result: FAILED. 0 passed; 1 failed\nerror: test failed, to rerun pass `--lib`",
        "assertion",
        "thread 'adds' panicked at src/a.rs:3:5: assertion `left == right` failed left: 1 right: 2",
    ),
    "rspec": (
        "  1) Cart adds\n     Failure/Error: expect(n).to eq(2)\n       expected: 2\n            got: 1\n"
        "     # ./spec/a_spec.rb:4:in `block'\n1 example, 1 failure",
        "assertion",
        "Failure/Error: expect(n).to eq(2) expected: 2 got: 1",
    ),
    "phpunit": (
        "1) CartTest::testAdd\nFailed asserting that false is true.\nFAILURES!\nTests: 9, Assertions: 9, Failures: 1.",
        "assertion",
        "Failed asserting that false is true.",
    ),
    "image build": (
        "E: Unable to locate package widgetd\n"
        'ERROR: failed to solve: process "/bin/sh -c ./setup.sh" did not complete successfully: exit code: 100',
        "error",
        "E: Unable to locate package widgetd",
    ),
    "gcloud": (
        "ERROR: (gcloud.compute.instances.create) Could not fetch resource:\n - Quota 'CPUS' exceeded.",
        "error",
        "ERROR: (gcloud.compute.instances.create) Could not fetch resource: - Quota 'CPUS' exceeded.",
    ),
    "az": (
        "ERROR: (BadRequest) Deployment failed.\nCode: SkuNotAvailable\nMessage: The size is not available.",
        "error",
        "ERROR: (BadRequest) Deployment failed. Code: SkuNotAvailable Message: The size is not available.",
    ),
    "terraform": (
        "╷\n│ Error: creating VPC: VpcLimitExceeded\n│\n│   on main.tf line 3:\n╵",
        "error",
        "Error: creating VPC: VpcLimitExceeded",
    ),
    "negated success": (
        "the job did not complete successfully",
        "failure-words",
        "the job did not complete successfully",
    ),
}


@pytest.mark.parametrize(("output", "kind", "text"), TOOLS.values(), ids=TOOLS)
def test_the_error_comes_before_the_summing_up(output, kind, text):
    assert in_output(output)[0][:2] == (text, kind)


def test_a_cause_far_from_the_end_is_found():
    log = f"{CHATTER}\nsrc/a.c:3:1: error: unknown type name 'foo'\n{CHATTER}\nerror: the upload was skipped\n{CHATTER}"
    assert texts(in_output(log))[0] == "src/a.c:3:1: error: unknown type name 'foo'"


def test_a_passing_runs_lines_weigh_down_and_are_not_dropped():
    usual = "error: cache 4f2a is cold"
    log, passing = f"could not open the schema\n{usual}", baseline_of("10:00:01 error: cache 77b1 is cold")
    assert texts(in_output(log))[0] == usual
    assert texts(in_output(log, passing))[0] == "could not open the schema"
    assert texts(in_output(usual, passing)) == [usual]


@pytest.mark.parametrize(
    "noise",
    [
        'passed: (1.2s) 2025-03-04T10:00:00 "[sig-cli] fails on error"',
        'started: 0/1/5 "[sig-cli] fails on error"',
        "Message:",
        "Found 28 events.",
        "NAME      AVAILABLE   DEGRADED   ERROR",
        'Expected substring: "error: connection refused"',
        "✓ reports an error for a missing file",
    ],
)
def test_noise_is_not_offered(noise):
    text = f"the manifest is invalid\n{noise}"
    assert texts(in_output(text)) == texts(offered_by_test(text)) == ["the manifest is invalid"]


def test_a_long_first_value_leaves_room_for_the_second():
    fields = "\n".join(f'        Field{n}: "{"x" * 30}",' for n in range(40))
    failure = f"[FAILED] Expected\n    <v1.Spec>: {{\n{fields}\n    }}\nto equal\n    <string>: error: none"
    (text,) = texts(offered_by_test(failure))
    assert text.startswith("[FAILED] Expected { Field0")
    assert text.endswith("… to equal error: none")


def test_an_errors_message_is_kept_without_the_dump_of_its_fields():
    failure = (
        'Unexpected error:\n    <*errors.errorString | 0xc0>: {\n        s: "no route",\n    }\n    no route\noccurred'
    )
    assert texts(offered_by_test(failure)) == ["Unexpected error: no route"]


PIECES = [line for output, _, _ in TOOLS.values() for line in output.split("\n")]
PIECES += [line for runner in RUNNERS.values() for line in runner.split("\n")]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=15))
def test_any_log_is_ranked_best_first(lines):
    log = "\n".join(lines)
    for ranked in (in_output(log), offered_by_test(log)):
        assert [one.score for one in ranked] == sorted((one.score for one in ranked), reverse=True)
        assert all(one.text for one in ranked)
