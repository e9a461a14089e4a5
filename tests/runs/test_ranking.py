"""One ranking over all sources: which line leads, how sure the bot is, how it says so, and how it explains itself."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.failures.sentences import cause_words
from tests.runs import samples as s
from tests.runs.samples import case, failed_with, quotes, records, steps_log, suite

CHART = "error: the widget chart has two values files"


@pytest.fixture
def step(triage):
    return lambda *lines, name="deploy": triage(failed_with(steps_log(("test", name, "\n".join(lines)))))


@pytest.fixture
def job(triage):
    """A job that ci-operator does not run."""
    return lambda log, hours=0: triage(failed_with(log), s.pull_path(hours=hours))


@pytest.mark.parametrize(
    "later",
    [
        ["status:", "  conditions:", "  - reason: failed to sync the old widget", "    type: Synced"],
        ['{\n  "lastState": "failed to sync the old widget",\n}'],
        ["| widget | blue | failed to sync the old widget |"],
        ["hint: if the sync failed, delete the old widget"],
        ["✗ Syncing the old widget"],
        ["ERROR: 2 failed, 9 passed"],
        ["+ exit 1", "error: deleting the old widget: access denied"],
    ],
    ids=["yaml", "json", "table", "advice", "progress", "tally", "clean-up"],
)
def test_what_is_printed_after_the_error_does_not_lead(step, later):
    assert quotes(step(CHART, *later))[0] == CHART


def test_a_consequence_follows_the_error_that_led_to_it(step):
    report = step("Unable to connect to the server: dial tcp 192.0.2.7:8443: i/o timeout", "error: no branch release-.")
    assert "i/o timeout" in quotes(report)[0]


@pytest.mark.parametrize("after", [["+ true", "labelled the node"], ["+ kubectl label node a b=c", "node/a labelled"]])
def test_an_error_that_the_script_carried_on_from_is_not_given_as_the_cause(step, after):
    report = step("+ kubectl taint node a b-", 'error: taint "b" not found', *after)
    assert report["verdict"]["summary"].startswith("Step deploy failed, and the cause is unclear.")


def test_a_line_that_a_passing_run_prints_too_is_only_an_unsure_quote(analyze, tmp_path):
    line = "/bin/bash: line 4: jq: command not found"
    (tmp_path / "pass.log").write_text(f"{line}\nall done")
    alone = analyze("-", "--offline", stdin=line)
    beside = analyze("-", "--offline", "--baseline", tmp_path / "pass.log", stdin=line)
    assert (alone["verdict"]["confidence"], beside["verdict"]["confidence"]) == ("proven", "unknown")
    assert (quotes(beside), beside["retest"]["advice"]) == ([line], "retest")


WAITING = [f'12:0{n}:00 deployment "widget" has 1 of 2 replicas ready' for n in range(4)]
EVENT = "event for widget-1: {scheduler} FailedScheduling: 0/3 nodes are available: 3 had an untolerated taint"


def test_a_step_that_only_timed_out_is_explained_by_the_state_that_it_kept_printing(step):
    report = step(*WAITING, "error: timed out waiting for the condition")
    assert quotes(report)[0] == 'deployment "widget" has 1 of 2 replicas ready'


@pytest.mark.parametrize(("logged", "words"), [(WAITING, "1 of 2 replicas"), ([EVENT], "untolerated taint")])
def test_a_test_that_only_timed_out_is_explained_by_its_state_or_its_pods_events(triage, logged, words):
    junit = suite(case("rolls out", "\n".join([*logged, "fail [a.go:9]: timed out waiting for the condition"])))
    assert words in quotes(triage(s.failed_tests({}) | {s.E2E_JUNIT: junit}))[0]


def test_a_step_stopped_at_its_limit_says_what_its_pods_kept_reporting(step):
    events = [f'pod/test-{name} Back-off pulling image "example.test/tools:9"' for name in "abc"]
    report = step(*events, 'started: 0/9/11 "[sig-etcd] scales up"', s.TIMED_OUT)
    assert 'Back-off pulling image "example.test/tools:9"' in report["verdict"]["summary"]


@pytest.mark.parametrize(("status", "name"), [(137, "SIGKILL"), (139, "SIGSEGV"), (2, None)])
def test_an_exit_status_that_is_a_signal_is_named(step, status, name):
    summary = step("linking the widget binary now", f"make: *** [Makefile:3: up] Error {status}")["verdict"]["summary"]
    assert re.findall(r"SIG[A-Z]+", summary) == [name] * bool(name)


RULE = "-" * 30
TITLES = "Widgets\n/src/widget_test.go:9\n  {}\n  /src/widget_test.go:20"


def test_ginkgo_2_with_retries_gives_the_first_attempts_failure_and_no_flake(job):
    log = f"""{RULE}
{TITLES.format("spin")}
  [FAILED] the spinner is stuck
  Attempt #1 Failed.  Retrying
↺ [FLAKEY TEST - TOOK 2 ATTEMPTS TO PASS] [4.1 seconds]
{RULE}
{TITLES.format("fold")}
  [FAILED] the hinge has no left bracket
  In [It] at: /src/widget_test.go:22
  Attempt #1 Failed.  Retrying
  [FAILED] giving up after an earlier attempt
• [FAILED] [6.2 seconds]
{TITLES.format("[It] fold")}
{RULE}
Summarizing 1 Failure:
  [FAIL] Widgets [It] fold
FAIL! -- 1 Passed | 1 Failed | 1 Flaked | 0 Pending | 0 Skipped"""
    report = job(log)
    assert report["failed_tests"] == ["Widgets [It] fold"]
    assert report["verdict"]["summary"].startswith("the hinge has no left bracket.")


def test_ginkgo_1_lists_every_attempt_and_only_the_spec_that_never_passed_counts(job):
    attempts = [("spin", "the spinner is stuck"), *[("fold", "the hinge has no left bracket")] * 2]
    blocks = "".join(
        f"• Failure [1 seconds]\n{TITLES.format(f'{n} [It]')}\n\n  {text}\n{RULE}\n" for n, text in attempts
    )
    listed = "".join(f"[Fail] Widgets [It] {name}\n" for name, _ in attempts)
    report = job(f"{blocks}Summarizing 3 Failures:\n{listed}FAIL! -- 1 Passed | 1 Failed | 1 Flaked | 0 Pending")
    assert (report["failed_tests"], quotes(report)[0]) == (["Widgets [It] fold"], "the hinge has no left bracket")


def test_a_go_tests_failure_is_read_without_the_heading_of_its_container(triage):
    output = "--- FAIL: TestSync (0.01s)\n    sync_test.go:31: got 2 widgets, want 0\nFAIL"
    error = 'could not run steps: step unit failed: test "unit" failed: the pod ci-op-1/unit failed: ContainerFailed'
    report = triage(failed_with("\n".join([s.info("Executing test unit"), output, s.summary(error)])))
    assert (report["failed_tests"], quotes(report)) == (["TestSync"], ["sync_test.go:31: got 2 widgets, want 0"])


def test_one_outage_of_bazels_cache_is_one_failure_of_the_infrastructure(job):
    missing = "build.lib.remote.common.CacheNotFoundException: Missing digest: {}/41 for bazel-out/{}.x"
    logs = [missing.format("ab12" * 16, "api"), missing.format("cd34" * 16, "vendor/vnc")]
    logs.append("ERROR: /src/BUILD:4:8: Linking failed: Failed to fetch blobs because they do not exist remotely.")
    reports = [job(log, hours) for hours, log in enumerate(logs)]
    assert len({(r["verdict"]["category"], r["retest"]["advice"], r["run"]["signature"]) for r in reports}) == 1
    assert (reports[0]["verdict"]["category"], reports[0]["retest"]["advice"]) == ("infrastructure", "retest")


@pytest.mark.parametrize(
    "error",
    [
        "ERROR: no such package '@a//': Error downloading [https://example.test/a.tgz]: Unknown host: example.test",
        "ConnectTimeoutException: connection timed out: bazel-cache.prow/172.30.1.7:8080",
        "ERROR: a failed: Exec failed due to IOException: Download of '/cas/1a' timed out. Received 2 of 9 bytes.",
    ],
)
def test_bazels_failed_downloads_are_the_infrastructures(job, error):
    assert job(error)["verdict"]["category"] == "infrastructure"


def test_timeouts_are_one_failure_if_they_name_one_deployment(job):
    names = ("virt-operator", "virt-operator", "cdi-operator")
    logs = [f"error: timed out waiting for the condition on deployments/{name}" for name in names]
    first, second, other = (job(log, hours)["run"]["signature"] for hours, log in enumerate(logs))
    assert first == second != other


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ('ERROR: could not find a log line that matches "Reached target"', "retest"),
        ('error: taint "node-role.example.test/master" not found', "retest"),
        ("error: could not find the values file of the widget", "wait"),
        ("error: the image tools:v9 is missing from the widget mirror", "wait"),
    ],
)
def test_a_rerun_is_said_to_fail_only_if_what_is_missing_is_the_jobs_own(step, error, advice):
    assert step(error)["retest"]["advice"] == advice


def pod_info(state, *events):
    warnings = [{"type": "Warning", "reason": reason, "message": message} for reason, message in events]
    status = {"phase": "Failed", "containerStatuses": [{"name": "test", "state": state}]}
    return {"podinfo.json": json.dumps({"pod": {"status": status}, "events": warnings})}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (records("failure") | pod_info({"running": {}}, ("NodeNotReady", "Node is not ready")), "Node is not ready"),
        (failed_with("compiling") | pod_info({"terminated": {"reason": "OOMKilled"}}), "Container test: OOMKilled"),
        (
            records("error", description="Pod pending timeout.")
            | pod_info({"waiting": {}}, ("FailedMount", "the cache volume is busy")),
            "the cache volume is busy",
        ),
    ],
    ids=["no log", "a log that just stops", "never started"],
)
def test_the_pods_own_record_says_why_it_did_not_run_to_its_end(triage, files, words):
    verdict = triage(files)["verdict"]
    assert (verdict["category"], verdict["evidence"][0]["source"]) == ("infrastructure", "podinfo.json")
    assert words in verdict["evidence"][0]["text"]


def test_the_events_of_a_pod_whose_test_exited_by_itself_explain_nothing(triage):
    files = failed_with(CHART) | pod_info({"terminated": {"reason": "Error"}}, ("NodeNotReady", "Node is not ready"))
    assert quotes(triage(files)) == [CHART]


def test_a_steps_log_is_known_by_where_it_lies(analyze, tmp_path):
    log = tmp_path / "artifacts/e2e-aws/ipi-conf-aws/build-log.txt"
    log.parent.mkdir(parents=True)
    log.write_text(CHART)
    verdict = analyze(log, "--offline")["verdict"]
    assert (verdict["category"], "Step ipi-conf-aws failed" in verdict["summary"]) == ("step", True)


def test_two_unlike_errors_that_score_alike_leave_the_cause_unclear(cli):
    log = steps_log(("test", "deploy", "Failed to render the blue chart\nFailed to label the green node"))
    lines = cli("analyze", "-", "--offline", stdin=log).out.splitlines()
    assert lines[0] == "Step deploy failed, and the cause is unclear."
    assert lines[2:5] == [
        "The likeliest lines:",
        "  > Failed to label the green node",
        "  > Failed to render the blue chart",
    ]


def test_a_line_that_is_the_headline_is_not_quoted_again_but_keeps_its_link(gcs, cli, analyze):
    gcs.put_run(s.periodic_path(), failed_with(steps_log(("test", "deploy", CHART)), kind="periodic"))
    link = f"https://prow.ci.openshift.org/view/gs/test-platform-results/{s.periodic_path()}"
    reply = cli("analyze", link).out
    assert (reply.count("two values files"), reply.splitlines()[1].endswith("· build-log.txt")) == (1, True)
    [quote] = analyze(link)["verdict"]["evidence"]
    assert (quote["text"], quote["url"].endswith("/build-log.txt")) == (CHART, True)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (f"error: no layer sha256:{'ab12' * 16} in the image", "no layer sha256:ab12ab12… in the image"),
        ("error: no host XXXXXXXXXXXX in the lab", "no host … in the lab"),
        ("error: bad row: | widget | blue | 9 |", "bad row: widget, blue, 9"),
        ('Unexpected error: <*errors.errorString | 0xc000123456>: { s: "no route", }', '"no route"'),
        ("error: the tail of a list: 3, 4]) is too short", "the tail of a list: 3, 4 is too short"),
        (f"error: projects [{'debug-a ' * 40}] have no annotation", f"projects [{'debug-a ' * 6}…] have no annotation"),
    ],
    ids=["digest", "censored", "table", "dump", "brackets", "list"],
)
def test_a_summary_holds_no_debris(paste, error, words):
    assert paste(error)["verdict"]["summary"] == f"{words}."


@given(st.lists(st.sampled_from([*"()[]{}:,", "error", "widget", "not found", "ab12" * 16, '"a b"']), max_size=80))
def test_a_causes_words_are_whole_and_their_brackets_pair(tokens):
    words = cause_words(" ".join(tokens), 100)
    assert set(re.findall(r"[a-z]{3,}", words)) <= {"error", "widget", "not", "found"}
    for opening, closing in ("()", "[]", "{}"):
        assert words.count(opening) == words.count(closing)
        assert all(words[:end].count(opening) >= words[:end].count(closing) for end in range(len(words)))


CHATTER = [f"copied the file number {number} of the bundle" for number in range(3000)]
LONG = [
    "error: login failed with password=hunter2hunter2",
    *CHATTER,
    "before it",
    CHART,
    "after it",
    *CHATTER[:90],
    "bye",
]


def test_explain_gives_each_candidates_parts_and_an_excerpt(analyze):
    report = analyze("-", "--offline", "--explain", stdin="\n".join(LONG))
    best, excerpt = report["candidates"][0], report["excerpt"]
    texts = [line["text"] for line in excerpt]
    assert (best["text"], texts[best["n"] - 2 : best["n"] + 1]) == (CHART, ["before it", CHART, "after it"])
    assert best["score"] == pytest.approx(sum(best["parts"].values()), abs=0.2)
    assert [line["n"] for line in excerpt] == list(range(1, len(excerpt) + 1))
    assert (texts[0], texts[-1]) == ("error: login failed with password=[masked]", "bye")
    assert "excerpt" not in analyze("-", "--offline", stdin=CHART)


def test_the_excerpt_stays_within_its_limit(analyze):
    log = "\n".join(
        f"error: widget {'abcdefgh'[n % 8] * (n % 50 + 1)} is broken {'and bent ' * 90}" for n in range(400)
    )
    excerpt = analyze("-", "--offline", "--explain", stdin=log)["excerpt"]
    assert 10_000 < len("\n".join(line["text"] for line in excerpt)) <= 12_000


def test_explain_prints_the_scores(cli):
    reply = cli("analyze", "-", "--offline", "--explain", stdin=f"{CHART}\n+ exit 1").out
    assert f"Candidates, best first\n  • 7 = wording +6, last +1\n  > {CHART}" in reply
