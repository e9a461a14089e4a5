import json

import pytest

from bot.config.github import BranchRules
from bot.formats.jira_issue import CUSTOM_FIELDS
from bot.model.errors import BadRequest

PLUGIN = "openshift-ci-robot"
LINK = "[Jira Issue OCPBUGS-{0}](https://jira.example.com/browse/OCPBUGS-{0})"
BACKPORT = """
[github.default."*"]
is_open = true
valid_states = [{ status = "NEW" }, { status = "POST" }]
[github.default.main]
target_version = "4.20.z"
dependent_bug_states = [{ status = "VERIFIED" }]
"""


def verdict(*reasons, number=1):
    listed = "".join(f" - {reason}\n" for reason in reasons)
    outcome = f"invalid:\n{listed}\nComment <code>/jira refresh</code> to re-evaluate." if reasons else "valid."
    return f"@author: This pull request references {LINK.format(number)}, which is {outcome}"


@pytest.fixture
def bug(jira, pull):
    pull.title, pull.labels = "OCPBUGS-1: Fix it", ["jira/invalid-bug"]

    def add(key, status="New", versions=(), depends_on=(), resolution=None, note=None, note_type=None, **fields):
        custom = {
            "target_version": [{"name": version} for version in versions],
            "release_note_text": note,
            "release_note_type": note_type and {"value": note_type},
        }
        jira.add_issue(
            key,
            status=status and {"name": status},
            resolution={"name": resolution} if resolution else None,
            issuelinks=[{"type": {"name": "Blocks"}, "inwardIssue": {"key": other}} for other in depends_on],
            **{CUSTOM_FIELDS[name][0]: value for name, value in custom.items()},
            **fields,
        )

    return add


def validity(report):
    return next(finding for finding in report.findings if finding.rule == "bug-validity")


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.mark.parametrize("number", range(1, 39))
def test_the_plugins_own_cases_get_its_verdicts(shared, pull, bug, policy, triage, number):
    document = json.loads((shared / "services/prow/validate-bug-cases.json").read_text())
    case = next(case for case in document["cases"] if case["id"] == number)
    given, key = case["bug"], f"{case['bug']['project'] or 'OCPBUGS'}-123"
    for other in case["dependents"]:
        bug(other["key"], other["status"], filter(None, [other["target_version"]]), resolution=other["resolution"])
    links = [other["key"] for other in case["dependents"]]
    notes = given["release_note_text"], given["release_note_type"]
    bug(key, given["status"], given["target_versions"], links, given["resolution"], *notes)
    # With no option at all the bot leaves the verdict to the plugin, so the case without rules names one as off.
    policy(f'[github.default]\n"*" = {toml(case["options"] or {"require_release_notes": False})}')
    pull.title = f"{key}: Fix it"
    expected = {"key": key, "valid": case["valid"], "failed_rules": case["failed_rules"], "judged_by": "rules"}
    assert validity(triage()).data == expected


def test_a_backport_gets_each_reason_with_its_remedy(bug, policy, triage):
    policy(BACKPORT)
    bug("OCPBUGS-1", versions=["4.21.0"], depends_on=["OCPBUGS-2"])
    bug("OCPBUGS-2", "ON_QA")
    report = triage()
    version, dependent = validity(report).details
    assert report.verdict.summary == "Not merging: OCPBUGS-1 is invalid."
    assert version.startswith("It targets 4.21.0, and this branch needs 4.20.z. Set the Target Version of OCPBUGS-1")
    assert "Wait for OCPBUGS-2 to reach VERIFIED" in dependent
    assert ([s.action for s in report.suggestions], report.retest.command) == (["/jira refresh"], None)


def test_a_bug_corrected_in_jira_needs_only_a_refresh(pull, bug, policy, triage):
    policy(BACKPORT)
    bug("OCPBUGS-1", versions=["4.20.z"])
    pull.comment(PLUGIN, verdict("expected the bug to be open, but it isn't"))
    assert triage().retest.command is None
    pull.labels.append("jira/skip-dependent-bug-check")
    assert triage().retest.command == "/jira refresh"


def test_no_refresh_is_suggested_that_would_take_the_valid_label_away(pull, bug, policy, triage):
    policy(BACKPORT)
    bug("OCPBUGS-1", "Closed")
    pull.labels = ["jira/valid-bug"]
    report = triage()
    assert "is marked valid but no longer meets" in validity(report).summary
    assert (report.suggestions, report.verdict.category) == ((), "unknown")


@pytest.mark.parametrize("restricted", ["OCPBUGS-1", "OCPBUGS-2"])
def test_nothing_about_a_restricted_bug_is_repeated(pull, bug, jira, policy, triage, restricted):
    policy(BACKPORT)
    bug("OCPBUGS-1", "Hush", ["9.9.9"], ["OCPBUGS-2"], summary="Hush")
    bug("OCPBUGS-2", "Hush", ["9.9.9"])
    jira.edit(restricted, security={"name": "Hush"})
    pull.comment(PLUGIN, verdict("expected the bug to be open, but it isn't"))
    report = triage()
    assert "restricted" in validity(report).summary
    assert validity(report).data["failed_rules"] == ["is_open"]
    assert not any(secret in repr(report) for secret in ("Hush", "9.9.9", "OCPBUGS-2"))


@pytest.mark.parametrize(
    ("reason", "rule", "remedy"),
    [
        (
            'expected the bug to target the "4.14.0" version, but no target version was set',
            "target_version",
            "to 4.14.0,",
        ),
        (
            'expected the bug to target either version "4.15." or "openshift-4.15.", but it targets "4.14.z" instead',
            "target_version",
            "to 4.15,",
        ),
        (
            "expected the bug to be in one of the following states: NEW, ASSIGNED, POST, but it is ON_QA instead",
            "valid_states",
            "Move OCPBUGS-1 to NEW, ASSIGNED or POST",
        ),
        (
            f"expected dependent {LINK.format(2)} to be in one of the following states: VERIFIED, but it is New",
            "dependent_state",
            "Wait for OCPBUGS-2 to reach VERIFIED",
        ),
        (
            f'expected dependent {LINK.format(2)} to target a version in 4.15.0, 4.15.z, but it targets "4.16.0"',
            "dependent_target_version",
            "targets 4.15.0 or 4.15.z",
        ),
        (
            f"expected {LINK.format(1)} to depend on a bug targeting a version in 4.15.0, but no dependents were found",
            "dependents_missing",
            "is blocked by",
        ),
        ("release note text must be set and not match the template", "release_notes", "Release Note Not Required"),
        ("expected something new", "other", "Correct that in OCPBUGS-1"),
    ],
)
def test_without_rules_the_plugins_latest_verdict_is_given(pull, bug, jira, triage, reason, rule, remedy):
    pull.comment(PLUGIN, verdict("expected the bug to be open, but it isn't"))
    pull.comment(PLUGIN, f"{verdict(reason)}\n\nIn response to this:\n\n>{verdict()}")
    pull.comment("stranger", verdict())
    report = triage()
    assert validity(report).data == {"key": "OCPBUGS-1", "valid": False, "failed_rules": [rule], "judged_by": "plugin"}
    assert remedy in report.retest.reason
    assert "http" not in validity(report).details[0]
    assert not jira.calls


def test_without_jira_the_plugins_verdict_is_given_and_the_gap_is_listed(pull, policy, triage):
    policy(BACKPORT)
    pull.title, pull.labels = "OCPBUGS-1: Fix it", ["jira/invalid-bug"]
    pull.comment(PLUGIN, verdict("expected the bug to be open, but it isn't"))
    report = triage()
    assert validity(report).data["judged_by"] == "plugin"
    assert [item.source for item in report.unread] == ["OCPBUGS-1 in Jira"]


def test_a_verdict_on_an_earlier_title_is_not_used(pull, bug, triage):
    pull.comment(PLUGIN, verdict("expected the bug to be open, but it isn't", number=9))
    report = triage()
    assert "No comment from the Jira plugin explains" in validity(report).summary
    assert report.retest.command == "/jira refresh"


@pytest.mark.parametrize(
    ("title", "label", "words"),
    [
        ("Fix it", "jira/valid-reference", '"NO-JIRA: "'),
        ("OCPBUGS-5 Fix it", "jira/valid-reference", '"OCPBUGS-5: "'),
        ("ocpbugs-5: Fix it", "jira/valid-bug", '"OCPBUGS-5: "'),
        ("NO-JIRA: Fix it", "jira/valid-bug", "a bug for this branch"),
    ],
)
def test_a_title_without_a_usable_reference_is_explained(pull, triage, title, label, words):
    pull.title = title
    pull.tide(f"Not mergeable. Needs {label} label.")
    assert words in triage().retest.reason


def test_rules_resolve_from_the_widest_to_the_narrowest(configure, make_sources):
    configure("""
        [github.default]
        "*" = { is_open = true, target_version = "1", allowed_security_levels = ["default"] }
        main = { target_version = "2", require_release_notes = true }
        [github.orgs.Acme.default]
        "*" = { target_version = "3", allowed_security_levels = ["Partner"] }
        [github.orgs.Acme.repos.widgets.branches]
        "*" = { is_open = false }
        old = { exclude_defaults = true, target_version = "4" }
    """)
    rules_for = make_sources().policy.github.rules_for
    assert rules_for("other", "widgets", "main").target_version == "2"
    assert rules_for("acme", "widgets", "main") == BranchRules(
        is_open=False, target_version="3", require_release_notes=True, allowed_security_levels=("default", "Partner")
    )
    assert rules_for("acme", "widgets", "old") == BranchRules(exclude_defaults=True, target_version="4")


def test_a_misspelt_option_is_refused(configure, make_sources):
    configure('[github.default.main]\ntarget_verison = "4.20.0"')
    with pytest.raises(BadRequest, match="target_verison"):
        make_sources()
