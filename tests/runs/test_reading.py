"""A run's state and identity, broken files, and what is fetched from a bucket."""

import gzip
import json

import pytest

from bot.messages.run.report import first_report
from bot.model.errors import Unavailable
from bot.runs.diagnose import diagnose_run
from tests.runs import samples as s
from tests.runs.samples import case, failed_with, info, quotes, records, steps_log, suite

REDACTED = "This file contained potentially sensitive information and has been removed."
STARTED = "\n".join([info("Running multi-stage test e2e-aws"), info("Running step e2e-aws-ipi-install-install.")])
SIGNAL = info("Received signal.  signal=interrupt")
CASUALTY = steps_log(("pre", "ipi-install-install", "error: context canceled"))


@pytest.mark.parametrize(
    ("files", "category", "advice", "said"),
    [
        (records("success"), "passed", "none", "passed"),
        (records("pending") | {"build-log.txt": STARTED}, "running", "none", "step ipi-install-install"),
        ({"started.json": '{"timestamp": 1}'}, "running", "none", "not finished"),
        (failed_with(CASUALTY, state="aborted", description="Aborted by trigger plugin."), "aborted", "none", "push"),
        (failed_with(f"{STARTED}\n{SIGNAL}\n{CASUALTY}"), "aborted", "none", "during step ipi-install-install"),
        (failed_with(f"{STARTED}\n{s.TIMED_OUT}\n{SIGNAL}\n{CASUALTY}"), "timeout", "retest", "2h limit during step"),
        (records("aborted", description="Pod running timeout."), "timeout", "retest", "time limit"),
        (records("error", description="Pod scheduling timeout."), "infrastructure", "retest", "never started"),
        (records("error", description="Pod can not be created: bad spec"), "config", "wait", "refused"),
        (records("failure", description="Job pod was OOM killed by the cluster."), "infrastructure", "retest", "away"),
        (records("failure"), "unknown", "none", "left no log"),
        ({"notes.txt": "hello"}, "unknown", "none", "does not look like a Prow run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_state_of_the_job_comes_first(triage, files, category, advice, said):
    report = triage(files)
    assert (report["verdict"]["category"], report["retest"]["advice"]) == (category, advice)
    assert said in report["verdict"]["summary"]


def test_a_timeout_during_teardown_does_not_hide_the_failure_before_it(triage):
    log = steps_log(("test", "deploy", "error: no such chart")).replace(
        info("Ran for 1h2m"), "\n".join([info("Running step e2e-aws-gather."), s.TIMED_OUT, SIGNAL])
    )
    assert quotes(triage(failed_with(log))) == ["error: no such chart"]


def test_nor_does_one_in_a_log_that_was_cut_after_the_failure(triage):
    failure = '"e2e-aws" pod "e2e-aws-deploy" ' + s.pod_failure("e2e-aws-deploy", "error: no such chart")
    operator = suite(case("Run multi-stage test test phase", failure), name="step graph")
    log = "\n".join([info("Running step e2e-aws-gather."), s.TIMED_OUT, SIGNAL])
    assert quotes(triage(failed_with(log) | {"artifacts/junit_operator.xml": operator})) == ["error: no such chart"]


def test_the_path_names_a_run_that_has_no_prowjob(triage):
    report = triage({"build-log.txt": s.LEASE_LOG})
    assert report["subject"]["title"] == "e2e-aws on widget#7"
    assert (report["run"]["job"], report["run"]["id"], report["run"]["type"]) == (s.JOB, s.run_id(), "presubmit")
    assert report["retest"]["command"] == "/test e2e-aws"


@pytest.mark.parametrize(
    "path", [s.periodic_path(), s.periodic_path(job="branch-ci-a-b-images"), f"pr-logs/pull/batch/{s.JOB}/{s.run_id()}"]
)
def test_only_a_presubmit_is_told_to_retest(triage, path):
    retest = triage({"build-log.txt": s.LEASE_LOG}, path)["retest"]
    assert (retest["advice"], retest["command"]) == ("none", None)


def test_an_optional_job_says_so(triage):
    assert "does not block" in triage(failed_with(s.LEASE_LOG, optional=True))["retest"]["reason"]


def test_a_rerun_command_cannot_carry_a_second_one(triage):
    files = failed_with(s.LEASE_LOG)
    files["prowjob.json"] = files["prowjob.json"].replace("/test e2e-aws", "/test x\\n/lgtm")
    assert triage(files)["retest"]["command"] == "/test e2e-aws"


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("prowjob.json", "{not json", "not the JSON"),
        ("finished.json", "", "empty"),
        ("artifacts/junit_operator.xml", REDACTED, "leak scanner"),
        (s.E2E_JUNIT.replace("e2e__", "more__"), "<testsuite><testc", "broken"),
        (s.E2E_JUNIT.replace("e2e__", "more__"), gzip.compress(b"<testsuite/>" * 99, mtime=0)[:-9], "cut short"),
    ],
)
def test_one_unreadable_file_is_listed_and_loses_nothing(triage, name, body, reason):
    report = triage(s.failed_tests({"real": "no route"}) | {name: body})
    assert report["failed_tests"] == ["real"]
    assert [reason in item["reason"] for item in report["unread"]] == [True]


def test_the_log_names_the_tests_when_the_junit_is_redacted(triage):
    output = 'fail [a.go:1]: no route\nfailed: (2s) 2026-09-21T12:00:00 "[sig-a] b"\nFailing tests:\n\n[sig-a] b\n'
    report = triage(failed_with(steps_log(("test", "openshift-e2e-test", output))) | {s.E2E_JUNIT: REDACTED})
    assert (report["failed_tests"], quotes(report)) == (["[sig-a] b"], ["fail [a.go:1]: no route"])


def test_a_conflict_in_prows_own_clone(triage):
    command = {"command": "git merge", "output": "CONFLICT (content): Merge conflict in a.go", "error": "exit status 1"}
    report = triage(records() | {"clone-records.json": json.dumps([{"failed": True, "commands": [command]}])})
    assert (report["retest"]["advice"], report["verdict"]["evidence"][0]["source"]) == ("fix", "clone-records.json")


def test_a_prow_that_is_not_openshifts(configure, gcs, make_sources):
    configure('[prow]\ndefault_bucket = "other-ci"\ndeck_url = "https://prow.example.com"')
    path = f"pr-logs/pull/acme_rocket/12/pull-rocket-e2e/{s.run_id()}"
    files = {
        "started.json": json.dumps({"repos": {"acme/rocket": "main:abc,12:def"}}),
        "finished.json": '{"passed": false}',
        "build-log.txt": "+ make e2e\n+ EXIT_VALUE=2\nCleaning up after docker\nError: no such container",
        "artifacts/junit.functest.xml": suite(case("launches", "Timed out after 60s."), name="Tests"),
    }
    gcs.put_run(path, files, "other-ci")
    sources = make_sources()
    report = first_report(diagnose_run(sources.gcs.run("other-ci", path), sources))
    assert (report.subject.title, report.failed_tests) == ("pull-rocket-e2e on rocket#12", ("launches",))
    assert report.subject.url.startswith("https://prow.example.com/")
    assert (report.run.pull.sha, report.retest.command) == ("def", None)


@pytest.fixture
def read(gcs, make_sources):
    sources = make_sources()
    return lambda path: diagnose_run(sources.gcs.run("", path), sources)


def test_only_the_failed_steps_files_are_fetched_and_only_once(gcs, read):
    bulk = {f"artifacts/e2e-aws/gather-extra/artifacts/pods/{n}.log": "x" for n in range(1500)}
    other = {"artifacts/e2e-aws/gather-extra/artifacts/junit/junit_other.xml": suite()}
    gcs.put_run(s.pull_path(), s.failed_tests({"real": "no route"}) | bulk | other)
    first = read(s.pull_path())
    assert first_report(first).verdict.evidence[0].url.endswith(s.E2E_JUNIT)
    assert not [name for name in gcs.downloads if "gather-extra" in name]
    assert len(gcs.calls) == 8
    assert read(s.pull_path()) == first
    assert len(gcs.calls) == 8


def test_a_reading_cut_short_by_an_outage_is_not_kept(gcs, read):
    gcs.put_run(s.pull_path(), s.failed_tests({"real": "no route"}))
    gcs.fail("junit_e2e", *[503] * 99)
    assert [item.source for item in read(s.pull_path()).unread] == [s.E2E_JUNIT.rpartition("/")[2]]
    gcs.calls.clear()
    read(s.pull_path())
    assert gcs.calls


def test_a_running_run_is_read_again(gcs, read):
    gcs.put_run(s.pull_path(), records("pending"))
    assert read(s.pull_path()).found.diagnosis.category == "running"
    gcs.put_run(s.pull_path(), records("success"))
    assert read(s.pull_path()).found.diagnosis.category == "passed"


def test_a_bucket_that_is_down_is_not_called_an_empty_run(gcs, read):
    gcs.down = True
    with pytest.raises(Unavailable):
        read(s.pull_path())


def test_a_failure_text_keeps_its_start_and_its_end(gcs, read):
    files = s.failed_tests({}) | {s.E2E_JUNIT: suite(case("real", "fail [a.go:1]: no", "noise\n" * 99_000 + "table"))}
    gcs.put_run(s.pull_path(), files)
    text = read(s.pull_path()).failure_texts["real"]
    assert text.startswith("fail [a.go:1]: no")
    assert text.endswith("table")
    assert len(text) <= 128_000


def test_an_aggregated_job_is_followed_to_a_few_failed_children(gcs, analyze):
    links = [
        gcs.put_run(
            s.periodic_path(-n),
            s.failed_tests({"[sig-a] b": f"no route to host 10.0.0.{n} from the router"}, kind="periodic"),
        )
        for n in range(1, 7)
    ]
    details = f"passes:\n- humanurl: {links[0]}\nfailures:\n" + "".join(f"- humanurl: {url}\n" for url in links[1:])
    verdict = "Failed: Passed 1 times, failed 5 times."
    path = s.periodic_path(job="aggregated-aws")
    files = {
        "build-log.txt": steps_log(("test", "aggregator", "bye")),
        "artifacts/e2e-aws/aggregator/junit-aggregated.xml": suite(case("[sig-a] b", verdict, details + "skips: []")),
    }
    report = analyze(gcs.put_run(path, files))
    assert report["verdict"]["summary"] == (
        "no route to host 10.0.0.2 from the router. "
        '"[sig-a] b" failed across the child runs; 3 of the 3 read had this cause.'
    )
    assert [line[-15:] for line in quotes(report)] == ["from the router", verdict[-15:]]
    assert report["verdict"]["evidence"][0]["url"].endswith(f"{s.run_id(-2)}/{s.E2E_JUNIT}")
    assert [link["url"] for link in s.finding(report, "child-runs")["links"]] == links[1:4]
