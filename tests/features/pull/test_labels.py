import pytest

from bot.features.pull.answer import triage_retest
from testbed.github import PROW

RULES = """
[github.default."*"]
required_labels = ["lgtm", "approved"]
[github.orgs.acme.repos.widgets.branches."release-4.20"]
required_labels = ["lgtm", "approved", "backport-risk-assessed", "verified", "qe-approved,no-qe"]
"""


def found(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


@pytest.mark.parametrize(
    ("fields", "tide", "category", "words"),
    [
        ({"merged": True}, None, "merged", "has merged into main"),
        ({"state": "closed"}, None, "closed", "closed without merging"),
        ({}, "In merge pool.", "passed", "merge pool"),
        ({}, "Not mergeable. Retesting: ci/prow/unit", "running", "retesting it against the latest main"),
        ({}, None, "unknown", "Tide has not said"),
        ({"labels": ["lgtm"]}, "Not mergeable. Needs lgtm label.", "unknown", "found no obstacle"),
        ({"draft": True}, None, "blocked", "it is a draft"),
        ({"labels": ["do-not-merge/work-in-progress"]}, None, "blocked", "work in progress"),
        ({"labels": ["needs-rebase"], "mergeable": None}, None, "blocked", "Not merging: it needs a rebase."),
        ({"labels": ["needs-ok-to-test"]}, None, "blocked", "ok-to-test"),
        ({"labels": ["frozen"]}, "Not mergeable. Should not have frozen label.", "blocked", "has the label frozen"),
        ({}, "Not mergeable. Merging is blocked by issue 12.", "blocked", "blocked by issue 12"),
        ({}, "Not mergeable. Job ci/prow/e2e has not succeeded.", "blocked", "ci/prow/e2e did not report"),
    ],
)
def test_each_state_of_a_pr_is_named(pull, triage, fields, tide, category, words):
    vars(pull).update(fields)
    if tide:
        pull.tide(tide)
    report = triage()
    assert (report.subject.kind, report.verdict.category, report.retest.command) == ("pull", category, None)
    assert words in report.verdict.summary
    assert report.retest.reason


def test_a_closed_pr_is_not_retested(pull, fail, triage):
    fail("e2e")
    pull.state = "closed"
    assert triage(triage_retest).retest.command is None


def test_sign_offs_are_said_to_be_someone_elses(pull, policy, triage):
    policy(RULES)
    pull.branch, pull.labels = "release-4.20", ["no-qe"]
    pull.comment(PROW, '[APPROVALNOTIFIER] This PR is **NOT APPROVED**\n<!-- META={"approvers":["ada"]} -->')
    report = triage()
    (missing,) = found(report, "missing-labels")
    assert missing.data["labels"] == ["lgtm", "approved", "backport-risk-assessed", "verified"]
    assert missing.details[0].startswith("verified comes from a collaborator")
    assert {s.action: s.who for s in report.suggestions} == {
        "/lgtm": "a reviewer other than the author",
        "/approve": "an approver in OWNERS, such as ada",
        "/label backport-risk-assessed": "the repository's backport approvers",
    }
    assert all(suggestion.reason.startswith("Theirs to give") for suggestion in report.suggestions)
    assert report.retest.command is None


def test_tides_merge_pool_outranks_rules_that_are_out_of_date(pull, policy, triage):
    policy(RULES)
    pull.tide("In merge pool.")
    assert triage().verdict.category == "passed"


@pytest.mark.parametrize(
    ("how", "author", "body", "summary"),
    [
        ("comment", "qe", "/hold for testing", 'qe put it on hold: "for testing"'),
        ("review", "qe", "This breaks upgrades.\r\n/hold", 'qe put it on hold: "This breaks upgrades."'),
        ("comment", "openshift-ci-robot", "/hold\n\nRevision a1a1 was retested 3 times: holding", "3 failed retests"),
        ("comment", "qe", "> /hold", "no comment says who"),
    ],
)
def test_a_hold_has_its_owner_and_reason(pull, triage, how, author, body, summary):
    pull.labels.append("do-not-merge/hold")
    pull.comment("earlier", "/hold")
    pull.comment("earlier", "/unhold")
    getattr(pull, how)(author, body)
    report = triage()
    assert summary in found(report, "hold")[0].summary
    assert ([s.action for s in report.suggestions], report.retest.command) == (["/hold cancel"], None)


@pytest.mark.parametrize(
    ("posts", "why"),
    [
        ([("ada", "/lgtm thanks for the fix")], "must be alone on its line"),
        ([("author", "/lgtm")], "an author cannot give it"),
        ([("ada", "/lgtm thanks"), ("ada", "/lgtm")], "a push removes it"),
        ([("ada", "/lgtm"), ("ada", "/lgtm cancel")], None),
        ([("ada", "/approved")], None),
        ([("ada", "/hold cancel, all good")], "places a hold"),
        ([("ada", "/retest please")], None),
    ],
)
def test_a_command_without_effect_is_reported_while_it_matters(pull, triage, posts, why):
    pull.labels += ["approved", "do-not-merge/hold"]
    pull.tide("Not mergeable. Needs lgtm label.")
    for author, body in posts:
        pull.comment(author, body)
    report = triage()
    assert [why in finding.summary for finding in found(report, "ineffective-command")] == ([True] if why else [])
    assert not why or why in report.context[0]


def test_a_mistyped_retest_matters_only_if_it_follows_the_failure(pull, fail, triage):
    pull.comment("author", "/retest please")
    fail("e2e")
    assert not found(triage(), "ineffective-command")
    pull.comment("author", "/test ci/prow/e2e")
    assert "short name" in found(triage(), "ineffective-command")[0].summary


def test_unread_comments_are_listed_and_the_labels_still_answer(github, pull, triage):
    pull.labels.append("do-not-merge/hold")
    github.fail("/comments", *[503] * 8)
    report = triage()
    assert report.verdict.summary == "Not merging: it is on hold."
    assert [item.source for item in report.unread] == ["the PR's comments"]
    assert "no comment" not in found(report, "hold")[0].summary
