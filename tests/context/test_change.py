"""A PR's run, matched with the PR's change."""

import json

import pytest

from tests.runs import samples as s
from tests.runs.samples import failed_with, finding

PANIC = """panic: assignment to entry in nil map
goroutine 1 [running]:
github.com/openshift/widget/pkg/cache.(*Store).Put(0xc000010000)
\t/go/src/github.com/openshift/widget/pkg/cache/store.go:12 +0x2"""
BROKEN_STEP = s.steps_log(("test", "deploy", PANIC))
THE_FAULT = {
    "pkg/cache/store.go": "@@ -11,1 +11,2 @@ func (s *Store) Put(key string) {\n \ts.lock()\n+\ts.entries[key] = 1"
}
UNRELATED = {"pkg/paint/colour.go": "@@ -1,1 +1,2 @@\n package paint\n+const Teal = 7"}


@pytest.fixture
def pull(github, sippy):
    sippy.answers["/releases"] = {"releases": []}
    return github.add_pull("openshift/widget", 7, sha=s.SHA, patches=THE_FAULT)


@pytest.fixture
def ask(gcs, analyze):
    return lambda log=BROKEN_STEP: analyze(gcs.put_run(s.pull_path(), failed_with(log)))


def test_a_broken_step_that_crashes_in_a_changed_file_is_the_changes(pull, ask):
    report = ask()
    assert (report["verdict"]["category"], report["retest"]["advice"]) == ("step", "fix")
    assert report["context"][0].startswith("Probably this PR: the crash is at")
    assert "store.go:12" in report["context"][0]


def test_no_overlap_is_worded_as_weak_evidence(pull, ask):
    pull.patches = UNRELATED
    report = ask(s.steps_log(("test", "deploy", "/bin/bash: line 4: ZONE: unbound variable")))
    assert (report["retest"]["advice"], report["context"]) == ("wait", [])
    assert "only weak evidence" in finding(report, "change-match")["summary"]


def test_the_same_crash_without_the_change_clears_it(pull, ask, gcs):
    gcs.put_run(s.pull_path(1, -1), failed_with(BROKEN_STEP, number=1))
    report = ask()
    assert (report["retest"]["advice"], finding(report, "change-match")["data"]["strong"]) == ("wait", False)


@pytest.mark.parametrize(("merged", "advice"), [(True, "fix"), (False, "none")])
def test_a_pr_that_merged_with_its_failure_still_needs_a_fix(pull, ask, merged, advice):
    pull.state, pull.merged = "closed", merged
    assert ask()["retest"]["advice"] == advice


def test_a_failure_of_a_commit_that_was_replaced_before_the_merge_needs_nothing(pull, ask):
    pull.earlier_patches[pull.sha] = pull.patches
    pull.state, pull.merged, pull.sha = "closed", True, "c3" * 20
    assert ask()["retest"]["advice"] == "none"


def test_a_change_that_cannot_be_read_is_said_and_not_cleared(pull, ask, github):
    github.fail("/files", *[503] * 99)
    report = ask()
    assert [item["source"] for item in report["unread"]] == ["The PR's change, on GitHub"]
    assert finding(report, "change-match") is None


def test_no_change_is_read_for_a_run_that_never_got_an_account(pull, ask, github):
    assert ask(s.LEASE_LOG)["retest"]["advice"] == "retest"
    assert not [call for call in github.calls if call.path.endswith("/files")]


REAL = [
    ("4.22.0-0.ci-2026-03-31-170515", "openshift/hypershift#7790"),
    ("5.0.0-0.nightly-2026-05-30-072431", "openshift/origin#31006"),
    ("4.22.0-0.nightly-2026-03-20-053450", "openshift/oc#2232"),
    ("4.22.0-0.nightly-2026-03-20-053450", "openshift/cluster-ingress-operator#1354"),
]


def test_real_failures_replayed_as_presubmits_of_the_prs_that_caused_them(shared, gcs, github, sippy, analyze):
    sippy.answers["/releases"] = {"releases": []}

    def is_told_to_fix(tag, name):
        folder, (repo, number) = shared / "payloads" / tag, name.split("#")
        recorded = json.loads((folder / f"github/{repo}/{number}.json").read_text())
        patches = {file["filename"]: file.get("patch") for file in recorded["files"]}
        github.add_pull(repo, int(number), recorded["title"], sha=s.SHA, patches=patches)
        refs = {"org": "openshift", "repo": repo.split("/")[1], "pulls": [{"number": int(number), "sha": s.SHA}]}
        prowjob = json.dumps({"spec": {"type": "presubmit", "refs": refs}})
        for run in sorted(folder.glob("gcs/*/logs/periodic-*/*"), reverse=True):
            files = {file.relative_to(run).as_posix(): file.read_bytes() for file in run.rglob("*") if file.is_file()}
            path = f"pr-logs/pull/{repo.replace('/', '_')}/{number}/pull-{run.parent.name}/{run.name}"
            report = analyze(gcs.put_run(path, files | {"prowjob.json": prowjob}))
            gcs.objects.clear()
            if report["retest"]["advice"] == "fix" and report["context"][0].startswith("Probably this PR"):
                return True
        return False

    assert sum(is_told_to_fix(*case) for case in REAL) >= 3
