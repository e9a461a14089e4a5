import json

import pytest

from bot.features.regression.answer import regression_suspects
from bot.model.errors import Missing
from tests.features.regression.conftest import finding
from tests.features.regression.forms import SIPPY, TEST
from tests.features.regression.world import API, BROKEN, CLEAN, ERROR, runs

NEW_CHECK = "@@ -86,2 +86,3 @@ func lookup() {\n a\n b\n+\to.Expect(err).NotTo(o.HaveOccurred())"
AT_THE_CHECK = ERROR.replace("dns.go", "github.com/openshift/origin/test/extended/dns/dns.go")


@pytest.fixture
def broken(world, store_run, github):
    """A regression, and a function that puts a PR in its first bad payload."""
    test = world.add(runs(CLEAN + BROKEN))
    for run in test.runs[59:]:
        store_run(run.path, {TEST: run.failed and AT_THE_CHECK})
    pulls = world.pulls[test.runs[60].payload] = []

    def merge(repo, number, patches=None):
        url = f"https://github.com/openshift/{repo}/pull/{number}"
        pulls.append({"url": url, "name": repo, "description": "Tidy up"})
        github.add_pull(f"openshift/{repo}", number, merged=True, patches=patches or {"main.go": "@@ -1 +1 @@\n+b"})

    return test, merge


def test_strong_evidence_puts_the_pr_in_the_headline(world, broken, ask):
    _, merge = broken
    merge("console", 9)
    merge("origin", 31, {"test/extended/dns/dns.go": NEW_CHECK})
    report = ask(world.link())
    assert report.context[1].endswith(
        "Probably origin#31: the failure is at test/extended/dns/dns.go:88, a line that it wrote."
    )
    assert report.next_step == "Try a revert of origin#31 in a payload job."
    suspects = finding(report, "regression-suspects").data["suspects"]
    assert [(suspect["pull"], suspect["blamed"]) for suspect in suspects] == [("openshift/origin#31", True)]


def test_three_suspects_are_shown_with_a_link_to_the_rest(world, broken, ask, sippy):
    test, merge = broken
    for number in range(1, 6):
        merge("cluster-dns-operator", number)
    report = ask(world.link())
    found = finding(report, "regression-suspects")
    assert len(found.details) == 3
    assert not any(suspect["blamed"] for suspect in found.data["suspects"])
    assert found.links[-1].url == f"{sippy.url}/sippy-ng/release/4.22/tags/{test.runs[60].payload}"
    assert "Probably" not in report.context[1]


def test_unrelated_prs_are_counted_and_not_listed(world, broken, ask):
    broken[1]("console", 9)
    report = ask(world.link())
    found = finding(report, "regression-suspects")
    assert found.summary.endswith("Nothing ties one to this failure, which does not clear them.")
    assert found.details == ()
    onset = finding(report, "regression-onset").data
    assert report.next_step.endswith(f'"compare {onset["first_bad_run"]} {onset["last_good_run"]}".')


def test_when_github_cannot_be_read_the_reply_says_so(world, broken, ask, github):
    broken[1]("origin", 31, {"test/extended/dns/dns.go": NEW_CHECK})
    github.remaining = 0
    report = ask(world.link())
    assert finding(report, "regression-suspects").summary.endswith("the files of 1 could not be read.")
    assert [(unread.source, unread.outage) for unread in report.unread] == [("the files of openshift/origin#31", True)]


def annotated(tag):
    return {"prowjob.json": json.dumps({"metadata": {"annotations": {"release.openshift.io/tag": tag}}})}


def logged(line):
    older = "Resolved release initial to registry.ci.openshift.org/ocp/release:4.21.0-0.nightly-2026-01-01-000000"
    return lambda tag: {"build-log.txt": f"INFO[2026-03-02T00:00:00Z] {older}\nINFO[] {line.format(tag)}\n"}


@pytest.mark.parametrize(
    "files",
    [
        annotated,
        logged("Resolved release latest to registry.ci.openshift.org/ocp/release:{}"),
        logged("Using explicitly provided pull-spec for release arm64-latest (registry.ci.openshift.org/ocp/r:{})"),
    ],
)
def test_a_payload_that_sippy_does_not_know_is_read_from_the_run(world, broken, ask, sippy, store_run, files):
    test, merge = broken
    merge("cluster-dns-operator", 412)
    sippy.answers["/job/run/payload"] = [{"payload": None}]
    for run in test.runs[59:61]:
        store_run(run.path, {TEST: run.failed and ERROR}, files(run.payload))
    report = ask(world.link())
    assert finding(report, "regression-onset").data["good_payload"] == test.runs[59].payload
    assert finding(report, "regression-suspects").details[0].startswith("cluster-dns-operator#412")


@pytest.mark.parametrize(
    ("path", "answer", "why"),
    [
        ("/job/run/payload", [{"payload": None}], "neither Sippy nor the first bad run's files say which payload"),
        ("/job/run/payload", [{"payload": "4.22.0-0.ci-2026-01-01-000000"}], "none of the last good runs is known"),
        ("/releases/tags", [], "Sippy does not list the payload"),
        ("/payloads/diff", {"not": "a list"}, "list of the payloads' PRs could not be read"),
    ],
)
def test_suspects_that_cannot_be_found_are_explained(world, broken, ask, sippy, path, answer, why):
    sippy.answers[path] = answer
    assert why in finding(ask(world.link()), "regression-suspects").summary


def test_a_test_that_never_passed_has_no_suspects_and_says_why(world, ask):
    world.add(runs("x" * 30))
    assert "no run passed before the failures" in finding(ask(world.link()), "regression-suspects").summary


def test_other_features_get_the_suspects_as_records(broken, make_sources):
    test, merge = broken
    merge("origin", 31, {"test/extended/dns/dns.go": NEW_CHECK})
    found, unread = regression_suspects(f"{SIPPY}{API}/regressions/1", make_sources())
    assert (found.blamed.change.pull, unread) == ("openshift/origin#31", [])
    assert found.changes.payloads == (test.runs[60].payload,)
    with pytest.raises(Missing, match="no regression 7"):
        regression_suspects(f"{SIPPY}{API}/regressions/7", make_sources())
