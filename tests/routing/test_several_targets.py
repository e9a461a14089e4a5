"""A question that names several things answers each, or says which it did not."""

import pytest

from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL

ERRORS = {
    "OCPBUGS-1": 'error: failed to acquire lease for "aws-quota-slice": resources not found',
    "OCPBUGS-2": "error: lookup mirror.example.com: no such host",
    "OCPBUGS-3": "pkg/a.go:4:2: undefined: newWidget",
}


@pytest.fixture
def ask(jira, github, analyze):
    for key, error in ERRORS.items():
        jira.add_issue(key, error)
    for number in (7, 8, 9):
        github.add_pull("openshift/origin", number)
    return lambda text: analyze("-", stdin=text)


def others(report):
    return [finding["data"]["target"] for finding in report["findings"] if finding["rule"] == "other-target"]


@pytest.mark.parametrize(
    "form", ["{} {} {}", "{},{},{}", "- {}\n- {}\n- {}", "why are {}, {} and {} still failing?", "{0} {1} {0} {2}"]
)
def test_three_bugs(ask, form):
    report = ask(form.format(*ERRORS))

    assert (report["subject"]["title"], others(report)) == ("OCPBUGS-1", ["OCPBUGS-2", "OCPBUGS-3"])
    assert report["next_step"].startswith("For OCPBUGS-1: ")
    assert "newWidget" in report["context"][-1]


def test_targets_of_different_kinds_keep_their_order(ask):
    report = ask("origin#7\nOCPBUGS-2\nhttps://github.com/openshift/origin/pull/8")
    assert ("#7" in report["subject"]["title"], others(report)) == (True, ["OCPBUGS-2", "origin#8"])


def test_two_links_with_no_space_between(ask):
    assert len(others(ask(",".join(f"https://github.com/openshift/origin/pull/{n}" for n in (7, 8))))) == 1


def test_two_spellings_of_one_target_are_one(ask):
    assert others(ask("origin#7 https://github.com/openshift/origin/pull/7/files")) == []


def test_a_bug_beside_a_run_is_answered_and_the_runs_own_job_is_not(ask, run_link):
    report = ask(f"{run_link.split('/')[-2]} failed: is {run_link} the same as OCPBUGS-2?")
    assert (report["subject"]["kind"], others(report)) == ("run", ["OCPBUGS-2"])


def test_keys_inside_a_log_are_not_asked_about(ask, jira):
    assert others(ask(f"skipping, see OCPBUGS-2 and OCPBUGS-3\n{ERRORS['OCPBUGS-1']}")) == []
    assert jira.calls == []


def test_what_is_not_answered_is_named_in_the_headline(ask, jira):
    jira.add_issue("OCPBUGS-4", "error: the customer's cluster is gone", security={"name": "Red Hat Employee"})
    report = ask("OCPBUGS-4 OCPBUGS-1 OCPBUGS-2 OCPBUGS-3 origin#7")

    assert report["subject"]["title"] == "OCPBUGS-1"
    assert report["context"][-1] == "No answer for OCPBUGS-4 and origin#7."
    assert "customer" not in str(report)


def test_if_none_can_be_read_each_has_its_reason(ask, cli):
    outcome = cli("analyze", "-", stdin="OCPBUGS-8 OCPBUGS-9")
    assert (outcome.status, "OCPBUGS-8: " in outcome.err, "OCPBUGS-9: " in outcome.err) == (1, True, True)


@pytest.mark.parametrize("command", ["", "retest"])
def test_in_slack_and_after_a_command(ask, bot, slack, command):
    bot.ask(f"{command} origin#7 origin#8".strip())
    assert "Also origin#8: " in words_of(slack.posted(CHANNEL)[0])
