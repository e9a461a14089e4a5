import json

import pytest

from bot.formats.links import PayloadLink
from bot.payloads.triage import payload_triage, stream_health
from handlers.demo.sample_payload import ERROR, JOBS, PULLS, STREAM, failed_step
from tests.runs.samples import case, suite

CULPRIT = "sample-org/sample-tests#310"
TITLES = {pull: title for pull, (title, _, _) in PULLS.items()}
NO_LEASE = {
    "build-log.txt": "ERRO[2026-01-01T00:00:00Z] Some steps failed:\n  * could not run steps: step e2e failed: "
    'failed to acquire lease for "aws-quota-slice": resources not found\n'
}
NO_INSTALL = failed_step("level=error msg=invalid machine pool: zone is unknown", "ipi-install-install", "pre")
GONE = {"state": "Failed", "url": "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/gone/1"}


def with_failed_test(name, error):
    junit = (
        f'<testsuite name="openshift-tests"><testcase name="{name}"><failure>{error}</failure></testcase></testsuite>'
    )
    return failed_step("error: 1 blocking fail") | {
        "artifacts/e2e/openshift-e2e-test/artifacts/junit/junit_e2e.xml": junit
    }


def blamed(report):
    return [one["pull"] for cause in report["payload"]["causes"] for one in cause["suspects"] if one["blamed"]]


def said(report):
    return " ".join([*report["context"], report["retest"]["reason"]])


def test_jobs_with_one_error_are_one_cause_with_a_pr_to_revert(stream, analyze):
    tag = stream.broken()
    report = analyze(tag)

    assert report["payload"] == {
        "tag": tag,
        "phase": "Rejected",
        "causes": [
            {
                "summary": ERROR.removeprefix("error: ") + ".",
                "jobs": list(JOBS),
                "first_payload": tag,
                "suspects": [
                    {
                        "pull": CULPRIT,
                        "blamed": True,
                        "reasons": ["it added widget-tests-ext.gz, the file that the error names"],
                    }
                ],
            }
        ],
    }
    assert report["retest"]["command"] == "/payload-job periodic-ci-sample-org-nightly-5.0-e2e-aws-ovn-serial"
    [revert] = [finding["data"] for finding in report["findings"] if finding["rule"] == "payload-revert"]
    assert revert["title"] == 'Revert #310 "Run the widget tests"'
    assert tag in revert["body"]


def test_other_targets_have_no_payload(analyze):
    assert analyze("-", stdin=ERROR)["payload"] is None


def test_the_walk_goes_by_cause_and_past_a_force_accepted_payload(stream, analyze):
    stream.add(jobs={JOBS[0]: stream.failed(JOBS[0], NO_LEASE)}, pulls={"sample-org/sample-tests#300": "Widget tests"})
    first = stream.broken("Accepted")
    report = analyze(stream.add(jobs=stream.all_failed(), pulls={"sample-org/widget#9": "Build widget-tests-ext"}))

    [cause] = report["payload"]["causes"]
    assert cause["first_payload"] == first
    assert [one["pull"] for one in cause["suspects"]] == [CULPRIT]


def test_a_payload_that_failed_earlier_on_hides_the_start_and_its_prs_stay_candidates(stream, analyze):
    stream.add(jobs=stream.all_failed(NO_INSTALL), pulls=TITLES)
    report = analyze(stream.add(jobs=stream.all_failed()))

    assert report["payload"]["causes"][0]["first_payload"] is None
    assert blamed(report) == [CULPRIT]


def test_nobody_is_blamed_if_the_start_is_beyond_the_limit(stream, analyze):
    for _ in range(10):
        stream.add(jobs={JOBS[0]: stream.failed(JOBS[0])})
    report = analyze(stream.add(jobs={JOBS[0]: stream.failed(JOBS[0])}, pulls=TITLES))

    assert (blamed(report), report["payload"]["causes"][0]["first_payload"]) == ([], None)
    assert "its start is unknown" in said(report)


def test_nobody_is_blamed_for_what_came_and_went_before(stream, analyze):
    stream.add(jobs={JOBS[0]: stream.failed(JOBS[0])})
    stream.add("Accepted")
    report = analyze(stream.broken())

    assert blamed(report) == []
    assert "came and went" in said(report)


def test_an_earlier_attempt_speaks_for_a_job_whose_last_one_had_no_lease(stream, analyze):
    jobs = stream.all_failed() | {JOBS[2]: stream.failed(JOBS[2], NO_LEASE, earlier=[ERROR])}
    [cause] = analyze(stream.add(jobs=jobs, pulls=TITLES))["payload"]["causes"]

    assert cause["jobs"] == list(JOBS)


def test_a_test_that_failed_in_one_attempt_only_is_a_flake(stream, analyze):
    last = with_failed_test("widgets load", "fail [widget.go:3]: cannot open widget-tests-ext.gz: permission denied")
    earlier = with_failed_test("routes serve", "fail [route.go:9]: route was never admitted by the router")
    report = analyze(stream.add(jobs={JOBS[0]: stream.failed(JOBS[0], last, [earlier])}, pulls=TITLES))

    assert report["payload"]["causes"][0]["suspects"] == []
    assert "probably a flake" in said(report)


@pytest.mark.parametrize(("stopped", "causes"), [(3, 1), (1, 2)])
def test_a_judging_job_follows_only_a_cause_that_stopped_most_jobs(stream, analyze, stopped, causes):
    judged = with_failed_test("install should succeed", "required minimum successful count 1, got 0")
    jobs = {job: stream.failed(job) for job in JOBS[:stopped]}
    jobs["install-analysis-all"] = stream.failed("install-analysis-all", judged)
    found = analyze(stream.add(jobs=jobs))["payload"]["causes"]

    assert (len(found), found[-1]["jobs"][-1]) == (causes, "install-analysis-all")
    assert ("could not judge" in found[-1]["summary"]) == (causes == 2)


def test_informing_jobs_support_a_cause_and_make_none(stream, cli):
    informing = {"gcp": stream.failed("gcp"), "azure": stream.failed("azure", NO_INSTALL)}
    out = cli("analyze", stream.broken(informing=informing)).out

    assert "Informing jobs show it too: gcp." in out
    assert "azure" not in out


@pytest.mark.parametrize(("failed", "advice"), [(2, "meets the usual conditions"), (3, "more than 2 jobs failed")])
def test_an_outage_blames_no_pr_and_weighs_a_force_accept(stream, analyze, github, failed, advice):
    report = analyze(stream.add(jobs={job: stream.failed(job, NO_LEASE) for job in JOBS[:failed]}, pulls=TITLES))

    assert "No PR is to blame" in said(report)
    assert advice in said(report)
    assert github.calls == []


def test_an_empty_changelog_says_what_else_changed(stream, analyze):
    rhcos = {"name": "Red Hat Enterprise Linux CoreOS", "from": "10.1", "version": "10.2"}
    report = analyze(stream.add(jobs=stream.all_failed(), components=[rhcos]))

    assert "No PR is to blame. RHCOS went from 10.1 to 10.2." in said(report)


def test_a_changelog_that_timed_out_is_not_empty(stream, analyze, releases, configure):
    configure(limits="request_seconds = 0.4")
    releases.deliveries["/changelog"] = "hang"
    report = analyze(stream.broken())

    assert "Cannot tell which PR" in said(report)
    assert "No PR" not in said(report)
    assert "did not finish the changelog" in report["unread"][0]["reason"]


def test_runs_that_are_gone_cannot_be_told(stream, analyze):
    report = analyze(stream.add(jobs={JOBS[0]: GONE, JOBS[1]: {"state": "Failed", "url": ""}}, pulls=TITLES))

    assert report["verdict"]["summary"].startswith("Cannot tell why 2 jobs failed")
    assert (report["payload"]["causes"][0]["suspects"], len(report["unread"])) == ([], 2)


def test_without_github_the_causes_stand_and_the_gap_is_named(stream, analyze, github):
    github.down = True
    report = analyze(stream.broken())

    assert (blamed(report), len(report["payload"]["causes"])) == ([], 1)
    assert "Only titles and repositories" in report["unread"][0]["reason"]


@pytest.mark.parametrize(
    ("titles", "is_reverted"),
    [
        (['TRT-1: Revert #310 "Run the widget tests"'], True),
        (["Revert #310"], True),
        (['Revert "Run the widget tests"'], True),
        (["Revert #3100"], False),
        (['Revert "Run the widget tests"', 'Revert "Revert "Run the widget tests""'], False),
        (["Revert #310", "Revert #320"], False),
    ],
)
def test_a_revert_in_a_later_payload_is_named(stream, analyze, titles, is_reverted):
    tag = stream.broken()
    stream.add("Ready", pulls={f"sample-org/sample-tests#{320 + n}": title for n, title in enumerate(titles)})
    report = analyze(tag)

    assert ("The revert, sample-org/sample-tests#320, is already in" in said(report)) == is_reverted
    assert (report["retest"]["command"] is None) == is_reverted


def test_a_failure_that_outlives_the_revert_clears_the_pr(stream, analyze):
    stream.broken()
    report = analyze(stream.add(jobs=stream.all_failed(), pulls={"sample-org/sample-tests#320": "Revert #310"}))

    assert blamed(report) == []
    assert "outlived its revert" in said(report)


@pytest.mark.parametrize(
    ("phase", "category", "words"),
    [
        ("Accepted", "passed", "3 of 3 blocking jobs passed"),
        ("Ready", "running", "Still running"),
        ("Pending", "running", "still being built"),
        ("Failed", "build", "could not be built"),
        ("Rejected", "unknown", "by hand"),
    ],
)
def test_a_payload_with_no_failed_job(stream, analyze, phase, category, words):
    verdict = analyze(stream.add(phase))["verdict"]

    assert verdict["category"] == category
    assert words in verdict["summary"]


def test_a_stream_gives_its_newest_finished_payload(stream, analyze):
    tag = stream.broken()
    running = stream.add("Ready", {JOBS[0]: stream.failed(JOBS[0]), JOBS[1]: {"state": "Pending"}})
    report = analyze(STREAM)

    assert report["payload"]["tag"] == tag
    assert "was cut 8 days ago" in said(report)
    assert "still running, with 1 pending" in analyze(running)["verdict"]["summary"]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (f"{STREAM}-2020-01-01-000000", "has pruned"),
        (f"{STREAM}-2999-01-01-000000", "the newest of its stream is"),
        ("9.9.0-0.nightly-arm64", "has no stream 9.9.0-0.nightly-arm64"),
    ],
)
def test_what_the_controller_lacks_is_named(stream, cli, target, words):
    outcome = cli("analyze", target)

    assert outcome.status == 1
    assert words in outcome.err


def test_a_controller_that_is_down_is_named(stream, cli, releases):
    releases.down = True

    assert "The release controller is not answering" in cli("analyze", STREAM).err


def test_the_next_payload_reads_only_its_own_runs(stream, make_sources, gcs, github):
    first, jobs = stream.broken(), stream.all_failed()
    second, sources = stream.add(jobs=jobs), make_sources()
    [before] = payload_triage(PayloadLink(STREAM, first), sources).causes
    gcs.calls.clear()
    github.calls.clear()
    [after] = payload_triage(PayloadLink(STREAM, second), sources).causes

    own = [job["url"].rpartition("/")[2] for job in jobs.values()]
    logs = [call.path for call in gcs.calls if call.path.endswith("build-log.txt")]
    assert logs
    assert all(any(run in path for run in own) for path in logs)
    assert (github.calls, after.first_payload) == ([], first)
    assert after.key == before.key != ""


def test_a_streams_health(stream, make_sources):
    assert not stream_health(STREAM, make_sources()).is_blocked
    tag = stream.broken()
    health = stream_health(STREAM, make_sources())

    assert (health.is_blocked, health.newest.name, health.cause.jobs) == (True, tag, JOBS)
    assert round(health.stream.hours_since_accepted) == 190


def test_the_picture_numbers_each_cause_in_earlier_payloads_too(stream, cli, tmp_path):
    stream.broken()
    jobs = stream.all_failed() | {JOBS[2]: stream.failed(JOBS[2], NO_LEASE)}
    outcome = cli("analyze", stream.add(jobs=jobs), "--json", "--timeline", tmp_path / "jobs.png")

    rows = json.loads(outcome.out)["timeline"]["grid"]["rows"]
    assert [row["cells"] for row in rows] == [["passed", "1", "1"], ["passed", "1", "1"], ["passed", "1", "2"]]
    assert (tmp_path / "jobs.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("passes", "command"), [(0, "/payload-job {}"), (4, "/payload-aggregate {} 10")])
def test_an_aggregate_is_blamed_through_its_children_and_tested_as_they_need(stream, analyze, passes, command):
    stream.add("Accepted", {"aggregated-aws-upgrade": {"state": "Succeeded"}})
    children = "".join(f"- humanurl: {stream.failed('aws-upgrade')['url']}\n" for _ in range(3))
    counts = f"Failed: Passed {passes} times, failed 3 times."
    junit = suite(case("[sig-a] b", counts, f"failures:\n{children}skips: []"))
    files = failed_step("bye", "aggregator") | {"artifacts/e2e/aggregator/junit-aggregated.xml": junit}
    report = analyze(stream.add(jobs={"aggregated-aws-upgrade": stream.failed("aggregator", files)}, pulls=TITLES))

    assert "widget-tests-ext.gz" in report["verdict"]["summary"]
    assert blamed(report) == [CULPRIT]
    assert report["retest"]["command"] == command.format("periodic-ci-sample-org-nightly-5.0-e2e-aws-upgrade")


def aggregate(stream, name, failed, unjudged=0):
    cases = [case(test, "Failed: Passed 2 times, failed 8 times.") for test in failed]
    cases += [case(f"[sig-z] {n}", "Failed: Passed 2 times, failed 0 times.") for n in range(unjudged)]
    files = failed_step("bye", "aggregator") | {"artifacts/e2e/aggregator/junit-aggregated.xml": suite(*cases)}
    return {f"aggregated-{name}": stream.failed(name, files)}


def test_aggregates_that_share_a_leading_test_are_one_cause(stream, analyze):
    jobs = aggregate(stream, "aws", ["[sig-a] rolls out"]) | aggregate(stream, "gcp", ["[sig-c] scales"])
    jobs |= aggregate(stream, "azure", ["[sig-b] stays up", "[sig-a] rolls out"])
    causes = analyze(stream.add(jobs=jobs))["payload"]["causes"]
    assert [sorted(cause["jobs"]) for cause in causes] == [["aggregated-aws", "aggregated-azure"], ["aggregated-gcp"]]


def test_an_aggregate_that_could_judge_few_tests_goes_with_what_stopped_the_installs(stream, analyze):
    jobs = stream.all_failed(NO_INSTALL)
    jobs |= aggregate(stream, "starved", ["[sig-a] rolls out"], unjudged=5) | aggregate(
        stream, "own", ["[sig-c] scales"]
    )
    causes = analyze(stream.add(jobs=jobs))["payload"]["causes"]
    assert [set(cause["jobs"]) for cause in causes] == [{"aggregated-starved", *JOBS}, {"aggregated-own"}]
