import json

import pytest

from bot.features.pull.answer import triage_pull, triage_retest
from bot.formats.links import PullLink
from bot.model.errors import Denied, Unavailable
from bot.render import slack
from bot.render.outline import detail


def entries(report):
    return [finding for finding in report.findings if finding.rule == "failed-job"]


def actions(report):
    return [suggestion.action for suggestion in report.suggestions]


@pytest.mark.parametrize(
    ("required", "optional", "advice", "to_merge", "to_rerun"),
    [
        (["retest"], [], "retest", ["/test r0"], ["/test r0"]),
        (["retest", "retest"], ["fix"], "retest", ["/retest-required"], ["/retest-required"]),
        (["retest", "retest"], ["retest"], "retest", ["/retest-required"], ["/retest"]),
        (["retest", "wait", "retest"], ["retest"], "retest", ["/test r0 r2"], ["/test r0 r2", "/test o0"]),
        (["wait"], [], "wait", [], []),
        (["override", "override"], ["override"], "override", *[["/override ci/prow/r0 ci/prow/r1"]] * 2),
    ],
)
def test_the_fewest_commands_rerun_only_what_is_worth_it(fail, triage, required, optional, advice, to_merge, to_rerun):
    for number, kind in enumerate(required):
        fail(f"r{number}", kind)
    for number, kind in enumerate(optional):
        fail(f"o{number}", kind, required=False)
    for report, expected in ((triage(), to_merge), (triage(triage_retest), to_rerun)):
        assert (report.retest.advice, actions(report)) == (advice, expected)
        assert report.retest.command == next(iter(expected), None)
        assert all(suggestion.who and suggestion.reason for suggestion in report.suggestions)


def test_a_fix_comes_before_a_rerun_that_its_push_would_undo(fail, triage):
    fail("unit", "fix")
    fail("e2e")
    report = triage()
    assert (report.retest.advice, report.retest.command) == ("fix", None)
    assert "unit" in report.retest.reason
    assert actions(report) == ["/test e2e"]
    assert "about to push" in report.suggestions[0].reason


@pytest.mark.parametrize("ask", [triage_pull, triage_retest])
def test_nothing_is_rerun_on_a_conflict(pull, fail, triage, ask):
    fail("e2e")
    pull.mergeable = False
    report = triage(ask)
    assert (report.retest.advice, report.retest.command, actions(report)) == ("fix", None, [])
    assert report.retest.reason.startswith("Rebase on main")


@pytest.mark.parametrize("listed", [True, False])
def test_an_optional_failure_is_not_blamed(pull, fail, triage, listed):
    fail("e2e-extra", required=False, listed=listed)
    pull.tide("Not mergeable. Needs lgtm label.")
    report = triage()
    assert report.verdict.summary == "Not merging: it needs the label lgtm."
    assert entries(report)[0].summary.startswith("e2e-extra (optional, worth rerunning): ")
    assert actions(report) == ["/lgtm"]
    assert triage(triage_retest).retest.command == "/test e2e-extra"


def test_only_prow_can_say_that_a_job_is_optional(pull, fail, triage):
    url = fail("unit", "fix")
    pull.comment("stranger", f"ci/prow/unit | {pull.sha} | [link]({url}) | false | `/test lgtm`\n<!-- test report -->")
    assert "the required job unit failed" in triage().verdict.summary


def test_jobs_with_one_signature_share_an_entry(fail, triage):
    urls = [fail("e2e-aws"), fail("e2e-gcp"), fail("e2e-extra", required=False)]
    fail("unit", "fix")
    unit, shared = entries(triage())
    assert unit.summary.startswith("unit (required, needs a fix): The widget does not compile.")
    assert shared.summary.startswith("3 jobs (2 required, 1 optional, worth rerunning): The mirror dropped")
    assert [(link.label, link.url) for link in shared.links] == list(
        zip(["e2e-aws", "e2e-gcp", "e2e-extra (optional)"], urls, strict=True)
    )


def test_an_unreadable_run_is_named_and_stops_a_blanket_retest(pull, fail, triage):
    url = fail("e2e-aws")
    fail("e2e-gcp")
    pull.status("ci/prow/unit", "failure", url.replace("job-0", "expired"))
    report = triage()
    assert report.retest.command == "/test e2e-aws e2e-gcp"
    assert any("unit" in item.source and "expired" in item.reason for item in report.unread)


def test_an_aborted_run_and_a_lost_pod_need_a_rerun(pull, fail, gcs, triage):
    url = fail("unit")
    gcs.objects.clear()
    pull.status("ci/prow/unit", "error", url, "Pod scheduling timeout.")
    fail("e2e", "fix", state="aborted")
    assert triage().retest.command == "/retest-required"


def test_a_job_that_keeps_failing_the_same_way_is_not_rerun_again(fail, triage):
    for _ in range(4):
        fail("e2e-aws", job="pull-ci-acme-widgets-main-e2e-aws")
    fail("e2e-gcp")
    assert triage().suggestions[0].action == "/test e2e-gcp"


def test_a_job_that_is_running_again_is_left_alone(pull, fail, triage):
    pull.status("ci/prow/e2e", "pending", fail("e2e"))
    for report in (triage(), triage(triage_retest)):
        assert (report.verdict.category, report.retest.command, entries(report)) == ("running", None, [])


def test_other_ci_is_reported_and_never_retested(pull, fail, triage):
    fail("e2e-aws")
    fail("e2e-gcp")
    pull.check_run("lint", "failure")
    pull.check_run("docs", "skipped")
    report = triage()
    assert report.retest.command == "/retest-required"
    assert entries(report)[0].summary.startswith("lint (perhaps required): Not a Prow job")
    assert len(entries(report)) == 2


def test_the_first_answer_needs_only_github_and_advises_nothing(pull, fail, gcs, make_sources):
    fail("unit", "fix")
    pull.labels.append("do-not-merge/hold")
    first = next(triage_pull(PullLink("acme", "widgets", 7), make_sources()))
    assert first.verdict.summary == "Not merging: the required job unit failed, and it is on hold."
    assert (first.retest.command, first.suggestions, gcs.calls) == (None, (), [])


def test_a_bucket_outage_is_said_once_and_the_rest_is_answered(pull, fail, gcs, triage):
    for name in ("a", "b", "c"):
        fail(name)
    pull.labels.append("do-not-merge/hold")
    gcs.down = True
    report = triage()
    assert report.verdict.summary == "Not merging: 3 required jobs failed, and it is on hold."
    assert (len(entries(report)), len(report.unread), actions(report)) == (1, 1, ["/hold cancel"])


def test_unread_statuses_are_never_shown_as_no_failures(github, triage):
    github.fail("/status", *[503] * 8)
    with pytest.raises(Unavailable):
        triage()


@pytest.mark.usefixtures("token")
def test_a_private_repository_is_refused_unless_listed(github, pull, policy, triage):
    github.private.add("acme/widgets")
    with pytest.raises(Denied, match=r"acme/widgets is private.*github\.private_repos"):
        triage()
    assert len(github.calls) == 1
    policy('[github]\nprivate_repos = ["Acme/widgets"]')
    assert pull.title in triage().subject.title


@pytest.mark.parametrize("causes", [15, 1])
def test_120_statuses_and_15_failures_get_a_complete_answer_that_fits_slack(github, pull, fail, triage, causes):
    for number in range(104):
        pull.status(f"ci/prow/passing-{number}", "success")
    pull.tide("Not mergeable. Needs approved, lgtm labels.")
    names = [f"e2e-metal-ipi-ovn-dualstack-techpreview-{letter}" for letter in "abcdefghijklmno"]
    for number, name in enumerate(names):
        fail(name, required=number < 10, detail=f"while fetching {'xyz' * (number % causes + 1)} " * 20)
    report = triage()

    assert len(pull.statuses) == 120
    assert actions(report) == ["/retest-required", "/approve", "/lgtm"]
    assert sum(len(entry.data["jobs"]) for entry in entries(report)) == 15
    assert len(entries(report)) == causes
    asked = sorted(call.path.rpartition("/")[2] for call in github.calls)
    assert asked == ["7", "check-runs", "comments", "files", "reviews", "status", "status"]
    posted = [slack.verdict_message(report), *slack.messages(detail(report))]
    assert all(len(json.dumps(m["blocks"])) < 11_000 and len(m["blocks"]) <= 50 for m in posted)
    shown = json.dumps([message["blocks"] for message in posted])
    assert "did not fit" not in shown
    assert all(f'"{name}' in shown or f" {name}" in shown for name in names)


def test_only_the_first_of_very_many_runs_are_read(fail, triage):
    for number in range(22):
        fail(f"job-{number:02}")
    report = triage()
    assert report.retest.command == "/test " + " ".join(f"job-{number:02}" for number in range(20))
    assert any("reads 20 runs" in item.reason for item in report.unread)


def test_rehearsals_get_their_own_commands(fail, triage):
    for name in ("a", "b"):
        fail(name, context=f"ci/rehearse/{name}", rerun_command=f"/pj-rehearse pull-{name}")
    assert actions(triage()) == ["/pj-rehearse pull-a", "/pj-rehearse pull-b"]


def test_retest_required_is_not_used_for_a_job_that_may_be_optional(pull, fail, triage):
    fail("a")
    pull.status("ci/prow/b", "error", None, "Pod scheduling timeout.")
    assert triage().retest.command == "/test a"


def test_one_error_with_different_advice_gets_two_entries(fail, triage):
    for _ in range(4):
        fail("stuck", job="pull-ci-acme-widgets-main-stuck")
    fail("fresh")
    assert [len(entry.data["jobs"]) for entry in entries(triage())] == [1, 1]


def test_expired_runs_share_an_entry(pull, fail, gcs, triage):
    fail("a")
    fail("b")
    gcs.objects.clear()
    pull.status("ci/prow/c", "failure")
    expired, unlinked = entries(triage())
    assert expired.summary.startswith("2 jobs (required): Its cause could not be read. The run has expired")
    assert unlinked.summary.endswith("Its status does not link to a run.")


def test_the_diagnosis_has_the_cause_and_the_reason_for_the_advice(fail, triage):
    fail("unit", "fix")
    found = triage().diagnosis
    assert (found.cause.kind, found.advice.action, found.advice.reason) == ("failed_jobs", "fix", "fix_first")
    assert "does not compile" in found.cause.failure.error


@pytest.mark.parametrize("ask", [triage_pull, triage_retest])
@pytest.mark.parametrize("required", [True, False])
def test_the_diagnosis_has_one_failure_for_each_group_of_jobs(fail, triage, ask, required):
    fail("a", "wait", required=required)
    fail("b", "wait", required=required)
    fail("c", "fix", required=False)
    errors = sorted(failure.error for failure in triage(ask).diagnosis.failures if failure.error)
    assert errors == ["error: the cloud account is suspended", "error: the widget does not compile"]


def test_a_job_that_fails_for_a_known_issue_needs_no_fix(fail, cli, analyze):
    fail("unit", "fix")
    assert cli("known", "add", "-", "OCPBUGS-41", stdin="error: the widget does not compile").status == 0
    report = analyze("acme/widgets#7")
    assert (report["retest"]["advice"], report["context"][0]) == ("wait", "Known issue OCPBUGS-41.")
