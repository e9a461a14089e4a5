import time

import pytest

from bot.formats.links import first_id_at

COMPILE = "error: the widget does not compile"
FLAKY = """
[[signatures]]
name = "sample-flake"
pattern = "the widget blinked"
example = "the widget blinked"
explanation = "A known race in the widget test."
category = "test"
advice = "retest"
"""


@pytest.fixture
def issue(github, policy):
    return github.add_issue("acme/widgets", 9, "The widget test fails")


@pytest.fixture
def failed_run(gcs, sippy):
    def add(line, days_ago):
        files = {"build-log.txt": line, "finished.json": '{"result": "FAILURE"}'}
        return gcs.put_run(f"logs/periodic-widgets/{first_id_at(time.time() - days_ago * 86_400)}", files)

    return add


def actions(report):
    return [suggestion["action"] for suggestion in report["suggestions"]]


@pytest.mark.parametrize(
    ("body", "labels", "expected"),
    [
        ("error: the widget blinked", [], ["/kind flake"]),
        ("error: the widget blinked", ["kind/flake"], []),
        ("This test is so flaky.", [], []),
        (f"A flake, surely:\n{COMPILE}", [], []),
    ],
)
def test_kind_flake_needs_evidence(issue, policy, analyze, body, labels, expected):
    policy(FLAKY)
    issue.body, issue.labels = body, labels
    report = analyze(issue.url)
    assert (report["subject"]["kind"], actions(report), report["retest"]["command"]) == ("issue", expected, None)


@pytest.mark.parametrize(
    ("body", "comment", "state", "revived"),
    [
        (COMPILE, "Any news?", "open", True),
        (COMPILE, "This is not fixed in 4.20.", "open", True),
        (COMPILE, "Fixed by #12.", "open", False),
        (COMPILE, "Any news?", "closed", False),
        ("It would be nice to have more widgets.", "Any news?", "open", False),
    ],
)
def test_a_rotten_issue_is_revived_only_for_a_fault_that_remains(issue, analyze, body, comment, state, revived):
    issue.body, issue.labels, issue.state = body, ["lifecycle/rotten"], state
    issue.comment("ada", comment)
    issue.comment("openshift-bot", "Stale issues rot after 30d of inactivity.\n\n/lifecycle rotten")
    assert actions(analyze(issue.url)) == (["/remove-lifecycle rotten"] if revived else [])


def test_a_recent_failure_outweighs_a_claimed_fix(issue, failed_run, analyze):
    issue.labels = ["lifecycle/stale"]
    issue.comment("ada", "Fixed by #12.")
    issue.comment("bob", failed_run(COMPILE, days_ago=3))
    report = analyze(issue.url)
    assert report["verdict"]["category"] == "build"
    assert report["suggestions"][0]["reason"].startswith("A linked run failed 3 days ago")


def test_pasted_lines_are_not_credited_to_the_linked_run(issue, failed_run, analyze):
    url = failed_run("error: the cloud account is suspended", days_ago=1)
    issue.body = f"{url}\n```\n{COMPILE}\n```\nAlso {url[:-1]}9"
    report = analyze(issue.url)
    (run,) = [finding for finding in report["findings"] if finding["rule"] == "linked-run"]
    assert report["verdict"]["category"] == "build"
    assert not any(quote["url"] for quote in report["verdict"]["evidence"])
    assert (run["data"]["category"], run["links"][0]["url"]) == ("infrastructure", url)
    assert ["expired" in item["reason"] for item in report["unread"]] == [True]


def test_an_issue_link_to_a_pr_is_triaged_as_a_pr(pull, analyze):
    pull.draft = True
    report = analyze("https://github.com/acme/widgets/issues/7")
    assert (report["subject"]["kind"], report["verdict"]["summary"]) == ("pull", "Not merging: it is a draft.")


@pytest.mark.usefixtures("token")
def test_a_private_issue_is_refused(github, issue, cli):
    github.private.add("acme/widgets")
    outcome = cli("analyze", issue.url)
    assert (outcome.status, outcome.out) == (1, "")
    assert "is private" in outcome.err


def test_the_lease_issue_is_explained_and_revived(issue, gcs, shared, analyze):
    issue.body = (shared / "cases/lease-reelection-issue.txt").read_text().partition("[commenter]")[0]
    issue.labels = ["lifecycle/rotten"]
    report = analyze(issue.url)
    assert {"duplicate-intervals", "lease-lost", "lifecycle"} <= {finding["rule"] for finding in report["findings"]}
    assert "/remove-lifecycle rotten" in actions(report)
    assert len(report["unread"]) == 2


def test_a_run_that_needs_a_fix_outweighs_a_flake_in_the_text(issue, policy, fail, analyze):
    policy(FLAKY)
    issue.body = f"error: the widget blinked\n{fail('unit', 'fix')}"
    assert actions(analyze(issue.url)) == []


def test_a_closed_issue_gets_no_flake_label(issue, policy, analyze):
    policy(FLAKY)
    issue.body, issue.state = "error: the widget blinked", "closed"
    assert actions(analyze(issue.url)) == []


@pytest.mark.parametrize("text", ["error: the widget blinked", "/lifecycle stale", "It fails."])
def test_a_dead_link_is_listed_once(issue, analyze, text):
    issue.body = f"{text}\nblob:https://prow.ci.openshift.org/bbb02cd3-e004-48be-aef8-8ce6ef7acc47"
    assert ["blob:" in item["reason"] for item in analyze(issue.url)["unread"]] == [True]
