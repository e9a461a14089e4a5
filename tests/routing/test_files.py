"""Archives and saved records given to `ci-triage analyze`."""

import gzip
import json
import lzma
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.routing.file_kinds import broken_json
from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL
from tests.formats.test_archives import FORMS, packed

ERROR = b'error: failed to acquire lease for "aws-quota-slice": resources not found\n'
PROWJOB = {"kind": "ProwJob", "spec": {"type": "periodic", "job": "periodic-widget"}, "status": {"build_id": "19"}}


@pytest.fixture
def run_files():
    files = sample_runs.no_lease(time.time() - 3600) | {"finished.json": '{"passed": false, "result": "FAILURE"}'}
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("top", ["", "./", "downloads/run/"])
def test_an_archive_reads_as_its_folder(analyze, tmp_path, run_files, form, top):
    for name, data in run_files.items():
        (tmp_path / "run" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "run" / name).write_bytes(data)
    archive = tmp_path / f"run.{form}"
    archive.write_bytes(packed(form, {top + name: data for name, data in run_files.items()}))
    folder = analyze(tmp_path / "run", "--offline")

    assert folder["verdict"]["category"] == "infrastructure"
    assert analyze(archive, "--offline") == folder
    assert analyze("-", "--offline", stdin=archive.read_bytes())["verdict"] == folder["verdict"]


@pytest.mark.parametrize("data", [packed("zip", {"logs/make.log": ERROR}), lzma.compress(ERROR)], ids=["zip", "xz"])
def test_one_packed_log_reads_as_the_log(analyze, data):
    assert analyze("-", "--offline", stdin=data) == analyze("-", "--offline", stdin=ERROR)


def test_what_is_left_out_of_an_archive_is_listed(analyze):
    [unread] = analyze("-", "--offline", stdin=packed("tar", {"make.log": ERROR, "../notes": b"x"}))["unread"]
    assert "../notes" in unread["reason"]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (packed("zip", {}), "no plain files"),
        (packed("zip", {"log": ERROR})[:-30], "damaged or cut short"),
        (packed("zip", {"a/prowjob.json": b"{}", "b/prowjob.json": b"{}"}), "holds 2 runs"),
        (packed("zip", {"inner": packed("tar", {"log": ERROR})}), "another archive"),
        (b"\x89PNG\r\n", "not text"),
        (b'{"rows": [{"component": "Etcd", "columns": []}]}', "ci-triage regression"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_answered_says_why(cli, data, said):
    outcome = cli("analyze", "-", stdin=data)
    assert (outcome.status, said in outcome.err) == (1, True), outcome


@pytest.mark.parametrize(("state", "category"), [("success", "passed"), ("aborted", "aborted"), ("failure", "unknown")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_prowjob_gives_its_job_and_state(analyze, state, category, encoding):
    record = PROWJOB | {"status": PROWJOB["status"] | {"state": state}}
    report = analyze("-", stdin=json.dumps(record).encode(encoding))
    assert (report["verdict"]["category"], report["run"]["job"]) == (category, "periodic-widget")


def test_a_testgrid_table_gives_the_jobs_history(cli, tmp_path):
    row = {"name": "pods start", "statuses": [{"count": 10, "value": 12}, {"count": 50, "value": 1}]}
    table = {"query": "b/logs/periodic-widget", "timestamps": [1.7e12 - n * 1e7 for n in range(60)], "tests": [row]}
    (file := tmp_path / "table.json").write_text(json.dumps(table))

    assert "pods start" in cli("analyze", file).out
    assert cli("analyze", file) == cli("history", file)


def test_sippys_details_of_a_test_are_judged(analyze):
    counts = {"sample_stats": {"success_count": 33, "failure_count": 7}, "base_stats": {"success_count": 200}}
    report = analyze("-", stdin=json.dumps({"test_name": "pods start", "analyses": [counts]}))

    assert report["verdict"]["category"] == "regression"
    assert report["findings"][0]["data"]["sample"]["failures"] == 7


CHATTER = "I0304 10:06:01.120000       1 sync.go:4] synced one more widget\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_log_gives_its_last_error_and_its_early_lease_lines(analyze, tmp_path, encoding):
    lease = "I0304 10:00:0{}.000000       1 leaderelection.go:2] {} openshift-widget/lock\n"
    early = lease.format(0, "attempting to acquire leader lease") + lease.format(5, "successfully acquired lease")
    text = f"{early}{CHATTER * 140_000}panic: assignment to entry in nil map\n"
    (log := tmp_path / "long.log").write_text(text, encoding)
    report = analyze(log, "--offline")

    assert "nil map" in json.dumps(report)
    assert [f["data"]["wait_ms"] for f in report["findings"] if f["rule"] == "lease-acquired"] == [5000]


def test_a_long_junit_file_is_read_whole(analyze, tmp_path):
    passed = f'<testcase name="last"><system-out>{CHATTER * 140_000}</system-out></testcase>'
    failed = '<testcase name="first"><failure>error: no spare parts</failure></testcase>'
    (file := tmp_path / "results").write_text(f"<testsuite>\n{failed}\n{passed}\n</testsuite>")

    assert analyze(file, "--offline")["failed_tests"] == ["first"]


JUNIT = b'<testsuite><testcase name="pods start"><failure>error: no spare parts</failure></testcase>%s</testsuite>'
FAILED = {"run/build-log.txt": b"exit 1\n", "run/finished.json": b'{"passed": false}'}


@pytest.mark.parametrize("name", ["caf\udce9/junit.xml", "junit_caf\udce9.xml", f"junit_{'é' * 300}.xml"], ids=range(3))
def test_a_file_with_an_odd_name_in_an_archive_is_read(analyze, name):
    archive = packed("tar", FAILED | {f"run/artifacts/{name}": JUNIT % b"", "run/link-\udce9": "x"})
    assert analyze("-", "--offline", stdin=archive)["failed_tests"] == ["pods start"]


@pytest.mark.parametrize("name", ["run/build-log.txt/inside", "run", "/".join(["d" * 200] * 30)], ids=range(3))
def test_a_name_that_cannot_be_written_loses_only_its_file(analyze, name):
    report = analyze("-", "--offline", stdin=packed("zip", {"run/build-log.txt": ERROR, name: b"x"}))
    assert (report["verdict"]["category"], len(report["unread"])) == ("infrastructure", 1)


def test_latin_1_names_on_disk(analyze, tmp_path):
    for name, data in (FAILED | {"run/artifacts/junit_\udce9.xml": JUNIT % b""}).items():
        (file := tmp_path / "caf\udce9" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    for target in (file, file.parents[1]):
        assert analyze(target, "--offline")["failed_tests"] == ["pods start"]


def test_the_junit_budget_counts_inflated_bytes(analyze, monkeypatch):
    monkeypatch.setattr("bot.runs.fetch.facts.JUNIT_BUDGET", 1_000_000)
    late = b" " * 600_000 + b'<testcase name="late"><failure>error: too late</failure></testcase>'
    files = {f"run/artifacts/junit_{n}.xml": gzip.compress(JUNIT % late) for n in range(4)}
    report = analyze("-", "--offline", stdin=packed("zip", FAILED | files))

    assert set(report["failed_tests"]) == {"pods start"}
    assert ["its share" in item["reason"] for item in report["unread"]] == [True] * 4


OUTAGE = "Mar 02 19:54:08.000 - 1s E disruption/kube-api connection/reused stopped responding to GET requests"
TABLE = json.dumps({"tests": [{"name": "a", "messages": [OUTAGE], "statuses": []}], "timestamps": [1]}, indent=1)
BREAKS = {
    "trailing comma": lambda text: f"{text[:-1].rstrip()},\n}}",
    "cut": lambda text: text[:-25],
    "no comma": lambda text: text.replace(",", "", 1),
    "single quotes": lambda text: text.replace('"', "'"),
    "curly quotes": lambda text: text.replace('"', "”"),
    "comment": lambda text: text.replace("{", "{ // saved\n", 1),
    "extra bracket": lambda text: text + "}",
    "fenced": lambda text: f"```json\n{text[:-1]}\n```",
}


@pytest.mark.parametrize("damage", BREAKS)
@pytest.mark.parametrize(
    ("text", "name"),
    [
        (TABLE, "TestGrid"),
        (json.dumps(PROWJOB), "prowjob.json"),
        (json.dumps({"analyses": [{"sample_stats": {}}], "test_name": "pods start within a minute"}), "Sippy"),
    ],
    ids=["table", "prowjob", "sippy"],
)
def test_a_broken_record_is_refused_by_name(cli, text, name, damage):
    outcome = cli("analyze", "-", "--offline", stdin=BREAKS[damage](text))
    assert (outcome.status, name in outcome.err, "JSON is broken" in outcome.err) == (1, True, True), outcome


def test_the_place_of_the_damage_is_given(cli):
    assert "line 3, column 1" in cli("analyze", "-", stdin='{"timestamps": [],\n "tests": ["é"],\n}').err


def test_other_broken_json_is_read_as_text_and_says_so(analyze):
    report = analyze("-", "--offline", stdin=b'{\n "message": "' + ERROR.replace(b'"', b""))
    assert "acquire lease" in report["verdict"]["evidence"][0]["text"]
    assert "read as plain text" in report["unread"][0]["reason"]


@pytest.mark.parametrize(
    "start", ['{"level": "info", "statuses": 1}\n{"level": "in\n', '{"msg": "cut\n{"statuses": 1}\n', "[1/3] go\n"]
)
def test_a_log_that_starts_like_json_is_a_log(analyze, start):
    report = analyze("-", "--offline", stdin=start.encode() + ERROR)
    assert (report["verdict"]["category"], report["unread"]) == ("infrastructure", [])


def test_a_record_pasted_in_slack_is_not_read_as_a_log(bot, slack):
    bot.ask(BREAKS["trailing comma"](TABLE))
    bot.ask(json.dumps(PROWJOB | {"status": {"state": "aborted"}}))
    said = " ".join(map(words_of, slack.posted(CHANNEL)))
    assert ("JSON is broken" in said, "was aborted" in said, "unreachable" in said) == (True, True, False), said


@given(st.integers(0, len(TABLE)), st.integers(0, 9), st.text('{}[]",:\\é\n', max_size=3))
def test_any_damage_is_placed_inside_the_text(at, lost, added):
    text = TABLE[:at] + added + TABLE[at + lost :]
    if broken := broken_json(text):
        assert 1 <= broken.line <= text.count("\n") + 1
        assert 1 <= broken.column <= len(text.split("\n")[broken.line - 1]) + 1


def test_gzipped_pod_logs_share_one_budget(analyze, monkeypatch):
    monkeypatch.setattr("bot.cluster.fetch.POD_LOGS_BUDGET", 1_000_000)
    log = gzip.compress(CHATTER.encode() * 10_000)
    logs = {f"run/artifacts/pods/ns_widget-{n}_main_previous.log": log for n in range(3)}
    report = analyze("-", "--offline", stdin=packed("zip", FAILED | {"run/build-log.txt": ERROR} | logs))

    assert ["MB limit" in item["reason"] for item in report["unread"]] == [True] * 3


@pytest.mark.parametrize("above", ["// saved today", "# a\n# b", "$ cat prowjob.json"])
def test_a_record_under_a_comment_or_a_prompt(analyze, above):
    assert analyze("-", "--offline", stdin=f"{above}\n{json.dumps(PROWJOB)}")["run"]["job"] == "periodic-widget"


def test_words_after_a_table_do_not_make_it_a_log_but_a_log_after_a_prowjob_is_read(cli):
    assert "TestGrid" in cli("analyze", "-", "--offline", stdin=f"{TABLE}\nany idea?").err
    assert "acquire lease" in cli("analyze", "-", "--offline", stdin=f"{json.dumps(PROWJOB)}\n{ERROR.decode()}").out
