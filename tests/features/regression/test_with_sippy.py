import json
import time

import msgspec
import pytest

from bot.clients.sources import Sources
from bot.config.settings import load_settings
from bot.features.regression.answer import triage_regression
from bot.routing.linked import triage_pasted
from tests.cluster import samples
from tests.features.regression.conftest import finding, junit
from tests.features.regression.forms import ANALYSIS_LINK, FORMS, OLD_LINK, OTHER_TEST, SIPPY, TEST, VARIANTS, VIEW_LINK
from tests.features.regression.world import API, BROKEN, CLEAN, ERROR, JOB, OTHER_ERROR, STREAM, TODAY, date, runs


def rules(report):
    return {finding.rule for finding in report.findings}


def actions(report):
    return [suggestion.action for suggestion in report.suggestions]


def pull(repo, number, title):
    return {"url": f"https://github.com/openshift/{repo}/pull/{number}", "name": repo, "description": title}


def test_a_link_is_answered_with_the_onset_the_error_and_the_suspects(world, store_run, cli, gcs, github):
    test = world.add(runs(CLEAN + BROKEN))
    for run in test.runs[60:]:
        store_run(run.path, {TEST: run.failed and ERROR.replace("0.10", f"0.{run.id[-3:]}"), "unrelated test": "boom"})
    good, bad = test.runs[59:61]
    between = good.payload[:-1] + "9"
    world.pulls = {
        good.payload: [pull("too-early", 1, "Already in the good payload")],
        between: [pull("cluster-dns-operator", 412, "Lower the upstream timeout")],
        bad.payload: [pull("console", 9, "Bump react")],
        f"{STREAM}-arm64{bad.payload.removeprefix(STREAM)}": [pull("other-stream", 2, "")],
    }
    for repo, number in (("cluster-dns-operator", 412), ("console", 9)):
        github.add_pull(f"openshift/{repo}", number, merged=True, patches={"main.go": "@@ -1 +1 @@\n-a\n+b"})
    outcome = cli("regression", world.link(), "--json")
    report = json.loads(outcome.out)
    found = {finding["rule"]: finding for finding in report["findings"]}
    assert report["verdict"]["summary"].startswith("A real regression. 7 of 28 runs failed, against 0 of 120 in 4.21")
    assert "server misbehaving" in report["verdict"]["evidence"][0]["text"]
    assert report["context"] == [
        f"Still failing, most recently on {date(1)}.",
        f"First bad run on {date(3)}, in payload {bad.payload}; last good run on {date(4)}.",
    ]
    assert found["regression-errors"]["summary"] == "All 4 failed runs read have the same error."
    assert [found["regression-onset"]["data"][key] for key in ("last_good_run", "first_bad_run")] == [good.id, bad.id]
    assert found["regression-suspects"]["details"] == [
        "cluster-dns-operator#412 (Lower the upstream timeout): "
        "its repository is in the failure's area, Networking / DNS"
    ]
    candidates = found["regression-suspects"]["data"]["pulls"]
    assert [url.split("/")[4] for url in candidates] == ["cluster-dns-operator", "console"]
    assert len({name.split("/")[2] for name in gcs.downloads}) == 4
    assert "unrelated test" not in outcome.out
    assert report["unread"] == []


@pytest.mark.parametrize(
    "text",
    [
        f"{SIPPY}{API}/regressions/1",
        f"{SIPPY}{API}/triages/1",
        ANALYSIS_LINK,
        VIEW_LINK,
        TEST,
        f'"{TEST.upper()}" in 4.22',
        "dns should resolve",
        FORMS["A"],
        FORMS["F"],
    ],
)
def test_every_way_of_naming_it_leads_to_the_same_regression(world, ask, text):
    world.add(runs(CLEAN + BROKEN), bug="OCPBUGS-1")
    report = ask(text)
    data = finding(report, "regression").data
    assert (data["test"], data["sample"]["failures"]) == (TEST, 7)
    assert report.subject.title.endswith("on gcp ovn serial")
    assert finding(report, "regression-duplicate").summary.startswith("Filed as OCPBUGS-1 (POST)")


def test_an_old_link_keeps_its_variants_and_the_bugs_own_counts(world, ask, sippy):
    world.add(runs("x" * 30), variants=VARIANTS | {"Platform": "aws"})
    world.add(runs(CLEAN + BROKEN + CLEAN))
    report = ask(FORMS["B"])
    asked = [call.query for call in sippy.calls if call.path.endswith("test_details")]
    assert len(asked) == 2
    assert all(query.items() >= VARIANTS.items() for query in asked)
    assert finding(report, "regression").data["sample"]["failures"] == 6
    assert finding(report, "regression-state").data == {"state": "fixed"}


def test_an_old_variant_with_no_name_today_is_not_dropped_silently(world, cli, sippy):
    outcome = cli("regression", OLD_LINK.replace("variant=serial", "variant=osd"))
    assert (outcome.status, sippy.calls) == (1, [])
    assert "no longer has the variant osd" in outcome.err


def test_the_onset_is_looked_for_before_the_sample(world, ask):
    test = world.add(runs(CLEAN + "xx.x" * 10))
    assert finding(ask(world.link()), "regression-onset").data["first_bad_run"] == test.runs[60].id


def test_a_stray_earlier_failure_is_not_the_onset(world, ask):
    test = world.add(runs(CLEAN + "x" + "." * 18 + "xxxxxxxx"), base={JOB: (2, 120)})
    assert finding(ask(world.link()), "regression-onset").data["first_bad_run"] == test.runs[79].id


def test_duplicates_need_the_same_error_or_shared_runs(world, ask):
    own = world.add(runs(CLEAN + BROKEN), bug="OCPBUGS-10")
    other_error = [type(run)(**vars(run) | {"error": OTHER_ERROR}) for run in own.runs]
    world.add(other_error, test="shares runs", test_id="a", bug="OCPBUGS-2")
    world.add(runs("xx.x", job="elsewhere"), test="same error", test_id="b", bug="OCPBUGS-3")
    lookalike = world.add(runs("xx.x", job="far-away-job"), variants=VARIANTS | {"Platform": "aws"}, bug="OCPBUGS-4")
    for run in lookalike.runs:
        run.error = OTHER_ERROR
    report = ask(world.link(), own_key="OCPBUGS-10")
    assert [f.summary for f in report.findings if f.rule == "regression-duplicate"] == [
        "Likely a duplicate of OCPBUGS-2 (POST): 7 of the same failed runs.",
        "Likely a duplicate of OCPBUGS-3 (POST): the same error.",
    ]
    assert b"secret summary" not in msgspec.json.encode(report)


def test_a_vague_error_makes_no_duplicate(world, ask):
    for test in (
        world.add(runs(CLEAN + BROKEN)),
        world.add(runs("xxx", job="b"), test="b", test_id="b", bug="OCPBUGS-2"),
    ):
        for run in test.runs:
            run.error = "timed out waiting for the condition"
    report = ask(world.link())
    assert "regression-duplicate" not in rules(report)
    assert "too general to prove one cause" in finding(report, "regression-errors").summary


def test_different_errors_are_quoted_apart(world, ask):
    world.add(runs(CLEAN + "xxxx")).runs[-1].error = OTHER_ERROR
    errors = finding(ask(world.link()), "regression-errors")
    assert errors.summary == "3 of the 4 failed runs read have the same error; the rest differ."
    assert [evidence.text for evidence in errors.evidence] == [ERROR, OTHER_ERROR]


def test_an_error_that_names_another_operator_suggests_its_owner(world, ask):
    for run in world.add(runs(CLEAN + BROKEN)).runs:
        run.error = "error: clusteroperator/etcd is degraded: quorum lost"
    report = ask(world.link())
    assert "only the messenger" in report.context[1]
    assert [action for action in actions(report) if action.startswith("component")] == ["component Etcd"]


def test_an_install_test_is_explained_by_its_runs(world, ask, store_run):
    quota = (
        "level=error msg=Error: VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit"
    )
    for run in world.add(runs(CLEAN + "xxxx"), test=OTHER_TEST).runs[60:]:
        install = {"artifacts/e2e/gather-must-gather/artifacts/junit_install.xml": junit({OTHER_TEST: "failed"})}
        store_run(run.path, {}, install, step="ipi-install-install", output=quota, phase="pre")
    report = ask(world.link())
    assert "VcpuLimitExceeded" in report.verdict.evidence[0].text
    assert "Probably not the product" in report.context[1]
    assert "label ci-infra" in actions(report)


@pytest.mark.parametrize(("error", "is_bystander"), [("context deadline exceeded", True), (ERROR, False)])
def test_failures_only_in_mass_failures_lower_the_verdict(world, ask, error, is_bystander):
    for run in world.add(runs(CLEAN + BROKEN.replace("x", "M"))).runs:
        run.error = error
    report = ask(world.link())
    assert ("as a whole: what broke" in report.next_step) == is_bystander
    assert report.verdict.summary.startswith("It fails more, but only in runs where many other tests fail too.")
    assert (report.verdict.category, report.verdict.confidence) == ("regression", "likely")


@pytest.mark.parametrize(
    ("shaky_base", "opening"),
    [
        ((0, 40), "A real regression."),
        ((2, 5), "Probably a change in which jobs ran"),
        ((0, 0), "It fails more, but in jobs that the base did not have."),
    ],
)
def test_jobs_are_compared_with_themselves(world, ask, shaky_base, opening):
    world.add(runs(CLEAN) + runs("x.x." * 5, job="shaky"), base={JOB: (0, 300), "shaky": shaky_base})
    report = ask(world.link())
    assert report.verdict.summary.startswith(opening)
    assert any("fails only in shaky" in line for line in finding(report, "regression").details)


def test_a_test_with_no_regression_is_compared_week_to_week(world, ask, sippy):
    days = [{"date": date(ago), "passes": 40, "failures": 5 * (ago < 4), "flakes": 0} for ago in range(1, 15)]
    sippy.answers["/tests/analysis/overall"] = lambda call: {"overall": days if call.query["test"] == TEST else None}
    sippy.answers["/tests/outputs"] = [{"url": f"https://prow.example/{n}", "output": ERROR} for n in range(3)]
    report = ask(FORMS["F"])
    assert report.verdict.summary.startswith("A real regression. 15 of 295 runs failed, against 0 of 280 before")
    assert report.verdict.evidence[0].text == ERROR
    assert finding(report, "regression-state").data == {"state": "failing"}


def test_a_view_gets_an_overview(world, ask):
    world.add(runs(CLEAN + "x.x.x"), test="thin one", test_id="a")
    world.add(runs(CLEAN + BROKEN))
    report = ask(VIEW_LINK)
    assert report.verdict.summary.startswith("2 regressions")
    assert [line.split()[0] for line in finding(report, "regression-list").details] == ["[sig-network]", "thin"]


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (f"{SIPPY}{API}/regressions/99", 1, "Sippy has no regression 99"),
        (f"{SIPPY}{API}/main?view=9.9-main", 1, "Sippy has no view 9.9-main"),
        (f"{SIPPY}/release/4.22", 2, "Give a Sippy link to a test"),
        ("no test is called this", 1, "Sippy has no recent results for that test in 4.22"),
        ("should work", 2, "Several regressed tests"),
    ],
)
def test_what_cannot_be_found_gets_one_sentence(world, cli, sippy, text, status, words):
    sippy.answers["/tests/analysis/overall"] = {}
    for name in ("a should work", "b should work"):
        world.add(runs(BROKEN), test=name, test_id=name)
    outcome = cli("regression", text)
    assert outcome.status == status
    assert words in outcome.err


def test_when_sippys_answer_is_unreadable_the_bugs_own_counts_are_used(world, ask, sippy, cli):
    sippy.answers[f"{API}/test_details"] = {"analyses": "not a list"}
    report = ask(FORMS["E"])
    assert report.verdict.summary.startswith("A real regression. 6 of 40")
    assert "regression-state" not in rules(report)
    assert [unread.source for unread in report.unread] == ["Sippy's test details"]
    assert cli("regression", OLD_LINK).status == 1


def test_no_state_is_given_when_only_the_old_window_could_be_read(world, ask, sippy):
    world.add(runs(CLEAN + BROKEN + CLEAN))
    details = sippy.answers[f"{API}/test_details"]
    sippy.answers[f"{API}/test_details"] = lambda call: {} if call.query["sampleEndTime"] == "now" else details(call)
    report = ask(world.link(ending=15))
    assert report.verdict.category == "regression"
    assert "regression-state" not in rules(report)
    assert "Sippy's recent runs" in [unread.source for unread in report.unread]


def test_asking_again_costs_nothing_and_says_the_same_at_any_hour(
    world, make_sources, sippy, gcs, store_run, monkeypatch
):
    for run in world.add(runs(CLEAN + BROKEN + ".x..")).runs[60:]:
        store_run(run.path, {TEST: run.failed and ERROR})
    sources, link = make_sources(), world.link(ending=1)
    first, calls = triage_regression(link, sources), len(sippy.calls + gcs.calls)
    assert (triage_regression(link, sources), len(sippy.calls + gcs.calls)) == (first, calls)
    for hour in (1, 23):
        monkeypatch.setattr(time, "time", lambda hour=hour: TODAY + hour * 3600)
        assert triage_regression(link, make_sources()) == first


def test_a_sippy_that_is_down_is_not_waited_for_again_and_again(sippy, tmp_path):
    (tmp_path / "quick.toml").write_text("[limits]\nretry_seconds = 0.01\nfirst_retry_seconds = 0.001")
    sippy.down = True
    links = " ".join(f"{SIPPY}{API}/regressions/{number}" for number in range(1, 6))
    sources = Sources(load_settings({"SIPPY_URL": sippy.url, "CI_TRIAGE_CONFIG": str(tmp_path / "quick.toml")}))
    report = triage_regression(f"{FORMS['E']}\n{links}", sources)
    assert report.verdict.summary.startswith("A real regression. 6 of 40")
    assert len(report.unread) == 5
    assert len({call.path for call in sippy.calls}) == 2


def test_logs_beside_a_link_that_cannot_be_followed_are_still_read(make_sources):
    log = 'error: failed to acquire lease for "aws-quota-slice": resources not found'
    (report,) = triage_pasted(f"See {SIPPY}{API}/triages/3\n{log}", make_sources(offline=True))
    assert report.verdict.category == "infrastructure"
    assert [unread.source for unread in report.unread] == ["Sippy's triage 3"]


def test_later_runs_settle_thin_evidence(world, ask):
    world.add(runs(CLEAN + "x... ...x ...x" + "..x. x... .x.x"))
    verdict = ask(world.link(ending=3)).verdict
    assert verdict.summary.startswith("Real, as later runs confirm. At the time, 3 of 28 runs failed")
    assert (verdict.summary.endswith("Since then, 4 of 12 runs failed."), verdict.confidence) == (True, "proven")


def test_the_intervals_of_its_runs_are_read(world, make_sources, gcs):
    happenings = [*samples.passing(), samples.ran(TEST, 1000), samples.not_ready(990, 100)]
    for run in world.add(runs(CLEAN + "xxxx")).runs[60:]:
        files = {samples.EVENTS: samples.written(happenings)}
        gcs.put_run(run.path, samples.job_run({TEST: ERROR, "unrelated test": "boom"}, "periodic", files))
    sources = make_sources()
    report = triage_regression(world.link(), sources)
    assert "was not ready" in finding(report, "regression-errors").details[0]
    assert report.timeline
    again = triage_regression(world.link(), sources)
    assert (finding(again, "regression-errors"), again.timeline) == (
        finding(report, "regression-errors"),
        report.timeline,
    )
    assert sum(name.endswith(samples.EVENTS) for name in gcs.downloads) == 2


def test_an_answer_serialised_by_sippy_itself(shared, sippy, gcs, cli):
    wire = json.loads((shared / "sippy/wire_samples.json").read_text())
    sippy.answers |= {f"{API}/test_details": wire["test_details"], f"{API}/regressions": wire["regressions"]}
    report = json.loads(cli("regression", shared / "cases/daemonset-surge-bug.txt", "--json").out)
    found = {finding["rule"]: finding["data"] for finding in report["findings"]}
    assert found["regression"]["p_value"] == pytest.approx(0.01734035)
    assert found["regression-onset"]["first_bad_run"] == "1780800000000000010"
    assert sippy.calls[0].query.items() >= {"Platform": "aws", "Network": "sdn", "Suite": "serial"}.items()


def test_a_fallback_base_is_shown_beside_the_one_asked_for(world, ask, sippy):
    def with_fallback(call):
        answer = details(call)
        answer["analyses"].append({"base_stats": {"release": "4.20", "success_count": 80, "failure_count": 20}})
        return answer

    world.add(runs(CLEAN + BROKEN))
    details, sippy.answers[f"{API}/test_details"] = sippy.answers[f"{API}/test_details"], with_fallback
    assert "against 20 of 100 in 4.20 (p = 0.37)" in " ".join(finding(ask(world.link()), "regression").details)


def test_a_link_with_no_dates_is_asked_about_the_bugs_week(world, ask, sippy):
    ask(FORMS["E"].replace("sampleStartTime", "a").replace("sampleEndTime", "b"))
    assert sippy.calls[0].query["sampleStartTime"] == "2026-03-02T00:00:00Z"
    assert sippy.calls[0].query["sampleEndTime"] == "2026-03-10T00:00:00Z"
