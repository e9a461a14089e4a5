import json

import pytest

from handlers.demo.standins.server import json_answer
from handlers.demo.transcript import words_of
from testbed.nowhere import NOWHERE
from tests.features.digging import Thread, in_folder
from tests.runs import samples as s

GOOD, BAD = "4.20.0-0.nightly-2026-09-20-010000", "4.20.0-0.nightly-2026-09-21-010000"
ROUTES, QUOTA, SLOW = "[sig-network] routes reach their pods", "[sig-apps] quota holds", "[sig-cli] oc waits"
CRASH = (
    "panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.sync()\n\t/src/pkg/router/sync.go:41 +0x1d"
)
USUAL = "error: could not read the optional cache: no such file or directory"


def operator(**steps):
    """Each step is (seconds, failure)."""
    name = "Run multi-stage test e2e-aws - e2e-aws-{} container test"
    cases = (s.case(name.format(step.replace("_", "-")), why, time=str(took)) for step, (took, why) in steps.items())
    return {"artifacts/junit_operator.xml": s.suite(*cases, name="step graph")}


def periodic(payload, tests, install=1800):
    failed = any(error for error, _ in tests.values())
    log = s.steps_log(("test", "openshift-e2e-test", "error: 1 fail, 2 pass")) if failed else ""
    return {
        **s.records("failure" if failed else "success", kind="periodic"),
        **operator(ipi_install=(install, None), openshift_e2e_test=(600, "failed" if failed else None)),
        "build-log.txt": f"{s.info(f'Resolved release latest to registry.example/release:{payload}')}\n{log}",
        "artifacts/e2e-aws/openshift-e2e-test/build-log.txt": "running",
        s.E2E_JUNIT: s.suite(*(s.case(name, error, time=str(took)) for name, (error, took) in tests.items())),
    }


def presubmit(number, sha, base, output, state="failure"):
    source = f"Resolved source https://github.com/openshift/widget to main@{base}, merging: #{number} {sha[:8]} @a"
    log = s.container_log("unit", output) if state == "failure" else ""
    return s.records(state, number, sha) | {
        "build-log.txt": f"{s.info(source)}\n{log}",
        "artifacts/test/build-log.txt": output,
    }


@pytest.fixture
def compare(cli):
    def run(*args):
        outcome = cli("compare", *args, "--json")
        assert outcome.status == 0, outcome.err
        report = json.loads(outcome.out)
        return report | s.finding(report, "comparison")["data"]

    return run


@pytest.fixture
def nightly(gcs, releases, github):
    """The links of a pass and of the failure two runs later."""
    releases.add(GOOD, "Accepted", {})
    releases.add(BAD, "Rejected", {}, {"openshift/docs#1": "Reword", "openshift/router#2": "Sync routes at once"})
    github.add_pull("openshift/docs", 1, merged=True, patches={"README.md": "@@ -1 +1 @@\n+words"})
    github.add_pull("openshift/router", 2, merged=True, patches={"pkg/router/sync.go": "@@ -41 +41 @@\n+seen[k] = 1"})
    good = periodic(GOOD, {ROUTES: (None, 5), QUOTA: (None, 4), SLOW: (None, 20)})
    bad = periodic(BAD, {ROUTES: (CRASH, 5), SLOW: (None, 300)}, install=3600)
    gcs.put_run(s.periodic_path(-30), good)
    gcs.put_run(s.periodic_path(-1), bad)
    return gcs.put_run(s.periodic_path(-24), good), gcs.put_run(s.periodic_path(), bad)


def test_a_periodic_against_its_last_pass(compare, nightly):
    found = compare(nightly[1])

    assert found["verdict"]["summary"].startswith(f'The test "{ROUTES}" fails here, and passed in the last pass')
    assert found["other"]["url"] == nightly[0]
    assert "nil map" in s.quotes(found)[0]
    assert found["context"][0] == f"Changed: payload {GOOD} → {BAD}, which added 2 PRs."
    assert found["context"][1].startswith("Probably router#2: the crash is at")
    assert s.finding(found, "durations")["details"] == ["ipi-install: 30 min → 1 h", f"{SLOW}: 20 s → 5 min"]
    assert found["tests"]["gone"]["first"] == [QUOTA]
    assert s.finding(found, "pulls-between")["details"][0] == "router#2 Sync routes at once"


def test_the_order_of_the_two_runs_does_not_matter(compare, nightly):
    assert compare(*nightly) == compare(*nightly[::-1])


def test_a_service_that_is_down_loses_only_its_part(compare, nightly, monkeypatch, configure):
    monkeypatch.setenv("RELEASE_CONTROLLER_URL", NOWHERE)
    found = compare(*nightly)

    assert found["tests"]["broke"]["first"] == [ROUTES]
    assert [item["source"] for item in found["unread"]] == ["The PRs between the payloads"]


def test_a_pull_request_against_its_own_last_pass(compare, gcs, github, monkeypatch):
    github.add_pull("openshift/widget", 7)
    merges = ["Merge pull request #5 from a/b\n\nRename the flag", "Drop the cache (#6)\n\nIt was slow.", "fix a typo"]
    listing = {"total_commits": 3, "commits": [{"commit": {"message": message}} for message in merges]}
    routed = github.answer
    monkeypatch.setattr(github, "answer", lambda c: json_answer(listing) if "/compare/b0b" in c.path else routed(c))
    gcs.put_run(s.pull_path(7, -5), presubmit(7, "c3" * 20, "b0b0b0b0", f"{USUAL}\nok", "success"))
    gcs.put_run(s.pull_path(8, -1), presubmit(8, "d4" * 20, "b1b1b1b1", "ok", "success"))
    output = f"error: unknown flag: --cache-dir\n{USUAL}"
    found = compare(gcs.put_run(s.pull_path(), presubmit(7, s.SHA, "b1b1b1b1", output)))

    assert "passed in this PR's last pass" in found["verdict"]["summary"]
    assert s.quotes(found) == ["error: unknown flag: --cache-dir"]
    assert "PR commit c3c3c3c → a1a1a1a; base commit b0b0b0b → b1b1b1b, which added 2 PRs" in found["context"][0]
    assert found["pulls"] == ["openshift/widget#5", "openshift/widget#6"]


@pytest.mark.parametrize(
    ("other", "summary"),
    [
        ({ROUTES: (CRASH, 5)}, "It fails with the same error as the other run."),
        ({ROUTES: ("the certificate has expired", 5)}, "It fails differently from the other run."),
        ({QUOTA: (None, 5)}, f'The test "{ROUTES}" fails here, and did not run in the other run.'),
    ],
)
def test_two_folders_offline(compare, tmp_path, other, summary):
    first = in_folder(tmp_path / "a", periodic(BAD, {ROUTES: (CRASH, 5)}))
    found = compare(first, in_folder(tmp_path / "b", periodic(BAD, other)), "--offline")

    assert found["verdict"]["summary"].startswith(summary)
    assert found["context"][-1] == "The same payload."


def test_what_cannot_be_compared_is_explained(cli, gcs, tmp_path):
    failed = periodic(BAD, {ROUTES: (CRASH, 5)})
    link = gcs.put_run(s.periodic_path(), failed)
    gcs.put_run(s.periodic_path(-1), failed)

    assert "no pass among its 1 nearest run" in cli("compare", link).err
    assert "the same run" in cli("compare", link, link).err
    assert "give a second run" in cli("compare", in_folder(tmp_path, failed)).err


def test_in_slack(bot, slack, nightly):
    thread = Thread(bot, slack, nightly[1])

    assert "Probably router#2" in thread.say("compare")
    assert "passed in the last pass" in thread.say("what changed since the last green run?")
    assert "passed in the run of" in thread.say(f"compare with <{nightly[0]}>")
    assert "Durations that moved" in words_of(Thread(bot, slack, f"compare {nightly[0]} vs {nightly[1]}").posts[0])
    assert "Give the Prow links of two runs" in words_of(Thread(bot, slack, "compare OCPBUGS-1").root)
