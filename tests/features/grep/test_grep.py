import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.grep import fetch
from bot.features.grep.analysis.lines import by_words, candidate_lines
from bot.runs.analysis.landmarks import LANDMARKS, landmark_named
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, mention
from tests.features.digging import ETCD_LOG, EXTRA, INSTALLER_LOG, MUST_GATHER, STEP, Thread, busy_run, in_folder
from tests.runs import samples as s

KEY_LINE = "MIIEowIBAAKCAQEAsampleSampleSAMPLEsample"


@pytest.fixture
def link(gcs):
    return gcs.put_run(s.pull_path(), busy_run())


@pytest.fixture
def grep(cli):
    def run(*args):
        outcome = cli("grep", *args, "--json")
        assert outcome.status == 0, outcome.err
        report = json.loads(outcome.out)
        return report | s.finding(report, "grep")["data"]

    return run


def test_the_failed_step_comes_first_and_repeats_are_folded(grep, link):
    found = grep(link, "connection", "refused")

    assert found["verdict"]["summary"] == '32 lines of 3 files have "connection refused".'
    assert [(m["file"], m["line"], m["times"]) for m in found["matches"]] == [
        (f"{STEP}/build-log.txt", 2, 1),
        (s.E2E_JUNIT, 1, 1),
        (ETCD_LOG, 1, 30),
    ]
    assert found["matches"][0]["text"] == "probe 1: Connection  Refused"
    assert found["matches"][2]["url"].endswith(ETCD_LOG)
    assert "and not 4 files that are not logs" in found["context"][0]


@pytest.mark.parametrize(
    ("words", "summary"),
    [
        ("under pressure", '1 line of journal has "under pressure".'),
        ("pressure disk", 'No line has "pressure disk", but 1 line of journal has all of its words.'),
        (r"/^kubelet.*(disk|memory)/", "1 line of journal matches /^kubelet.*(disk|memory)/."),
        ("/go/src/", '39 lines of junit_e2e__20260921-120000.xml have "/go/src/".'),
        ("'refused' in:etcd", '30 lines of openshift-etcd_etcd-0_etcd.log have "refused".'),
        ("in:events.json back-off", '1 line of events.json has "back-off".'),
        ("“Install\u00a0complete”", '1 line of .openshift_install-1790000000.log has "Install complete".'),
        ("back-off", 'No line has "back-off".'),
    ],
)
def test_ways_to_ask(grep, link, words, summary):
    assert grep(link, words)["verdict"]["summary"] == summary


def test_no_match_says_what_to_try(grep, link):
    assert grep(link, "back-off")["next_step"].endswith("in:events.json")
    assert "between slashes" in grep(link, "disk|memory")["next_step"]


def test_what_the_budget_left_is_named(grep, gcs, link, monkeypatch):
    for number in range(5):
        gcs.put(f"{s.pull_path()}/{EXTRA}/pods/ns_pod-{number}_main.log", "all is well\n" * 200)
    monkeypatch.setattr(fetch, "MOST_FILES", 6)
    found = grep(link, "etcd is down")

    assert found["verdict"]["summary"] == 'No line has "etcd is down" in what was searched.'
    assert not found["complete"]
    assert found["unread"][0]["source"].startswith("5 files, from ns_pod-")
    assert any(name.endswith(ETCD_LOG) for name in gcs.downloads), "a log named after the words goes first"


def test_a_file_that_is_too_long_or_damaged_is_named(grep, gcs, link, monkeypatch):
    gcs.put(f"{s.pull_path()}/{STEP}/artifacts/long.log", "needle\n" + "straw\n" * 600_000, gzip_encoded=True)
    gcs.put(f"{s.pull_path()}/{STEP}/artifacts/broken.log", b"\x1f\x8bbroken")
    monkeypatch.setattr(fetch, "MOST_BYTES", 3_000_000)
    found = grep(link, "needle")

    assert found["lines"] == 1
    assert [item["source"] for item in found["unread"]] == ["broken.log", "the end of long.log"]


def test_a_credential_is_neither_shown_nor_confirmed(grep, tmp_path):
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{'A' * 64}\n{KEY_LINE}\n-----END RSA PRIVATE KEY-----"
    log = f"login failed: password=hunter2hunter2\n{key}\n{'x' * 9000} token=ghp_{'a1B' * 12} tail end"
    run = in_folder(tmp_path, {"build-log.txt": log})

    assert [m["text"] for m in grep(run, "login")["matches"]] == ["login failed: password=[masked]"]
    assert grep(run, "hunter2")["lines"] == grep(run, KEY_LINE[:12])["lines"] == 0
    assert grep(run, "tail end")["matches"][0]["text"].endswith("token=[masked] tail end")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_archive_of_a_run_saved_on_windows(grep, tmp_path, encoding):
    run = in_folder(tmp_path / "run", {"build-log.txt": "one\r\nzwölf Äpfel\r\n".encode(encoding)})
    with tarfile.open(tmp_path / "run.tgz", "w:gz") as archive:
        archive.add(run, "run")

    [match] = grep(tmp_path / "run.tgz", "ZWÖLF a\u0308pfel", "--offline")["matches"]
    assert (match["line"], match["text"]) == (2, "zwölf Äpfel")


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["/(a/"], 2, "not a regular expression"),
        (["/(a{999}){999}/"], 2, "repeats too much"),
        (["x" * 501], 2, "more than 500 characters"),
        ([" "], 2, "Say what to look for"),
        (["a", "--lines", "0"], 2, "from 1 to 200"),
        (["a", "--in", "nowhere"], 1, 'No file of this run has "nowhere"'),
        (["a", "--offline"], 1, "needs the network"),
    ],
)
def test_a_bad_search_is_explained(cli, link, args, status, said):
    outcome = cli("grep", link, *args)
    assert (outcome.status, said in outcome.err) == (status, True), outcome.err


def test_what_is_not_a_run_is_refused(cli, tmp_path):
    assert "is not a run's folder" in cli("grep", tmp_path, "a").err
    assert "There is no folder" in cli("grep", tmp_path / "absent", "a").err
    assert "needs one job run" in cli("grep", "OCPBUGS-1", "a").err


def test_an_expression_that_backtracks_is_stopped(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.features.grep.analysis.matching.EXPRESSION_SECONDS", 0.01)
    outcome = cli("grep", in_folder(tmp_path, {"build-log.txt": "a" * 5000 + "!"}), "/^(a|aa)+$/")
    assert (outcome.status, "too slow" in outcome.err) == (2, True)


@given(st.lists(st.text("ab \r", max_size=6), max_size=12), st.integers(1, 9))
def test_lines_keep_their_numbers_however_the_stream_is_cut(lines, size):
    data = "\n".join(lines).encode()
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    found = [(one.number, one.data[one.start : one.end].decode()) for one in candidate_lines(chunks, by_words(["AB"]))]

    assert found == [(number, line) for number, line in enumerate(lines, 1) if "ab" in line]


@pytest.mark.parametrize("kind", LANDMARKS.terms, ids=lambda kind: kind.name)
def test_a_well_known_file_is_found_by_its_title(kind):
    assert kind.fits(kind.sample)
    assert landmark_named(kind.title) == kind


def test_files_on_the_command_line(cli, link, tmp_path):
    assert MUST_GATHER in cli("files", in_folder(tmp_path, busy_run()), "must-gather").out
    assert "Only openshift-tests writes them" in cli("files", link, "intervals").out
    assert f"/{EXTRA}/pods" in cli("files", link).out


def test_in_a_verdicts_thread_the_run_goes_without_saying(bot, slack, link, configure):
    configure(limits="requests_per_user_minute = 100")
    thread = Thread(bot, slack, link)

    assert '1 line of journal has "under pressure"' in thread.say("grep under pressure")
    assert '"error: 1 fail"' in thread.say("grep error: 1 fail")
    assert '"disk"' in thread.say("can you search the logs for disk?")
    assert '"widget#12"' in thread.say("grep widget#12")
    for question, path in {
        "Where is the must-gather?": MUST_GATHER,
        "link to the installer's log": INSTALLER_LOG,
    }.items():
        thread.say(question)
        assert f'/{path}"' in json.dumps(thread.posts[-1]["blocks"])
    assert "This run has no intervals." in thread.say("where are the intervals?")
    assert "Say what to look for" in thread.say("grep")
    assert "failed test's output" in thread.say("why?"), "the thread is still about its verdict"


def test_as_a_command_and_under_an_alert(bot, slack, link):
    thread = Thread(bot, slack, f"grep <{link}> &lt;!channel&gt; refused")
    assert words_of(thread.root).startswith('🔎 No line has "<!channel> refused".')
    assert "Wrong?" not in words_of(thread.root)
    assert "journal:1" in thread.say("grep pressure")
    assert "[Wrong?]" in thread.say("why did it fail?")

    alert = Thread(bot, slack, root=slack.say(CHANNEL, f"Job failed: {link}"))
    assert "journal:1" in alert.say("grep pressure")

    bot.send(mention(asked := slack.say(CHANNEL, f"<@U0BOT> where is the must-gather of <{link}>?")))
    assert "must-gather.tar" in words_of(slack.posted(CHANNEL, asked)[0])


def test_under_a_verdict_on_pasted_text_it_asks_for_the_run(bot, slack):
    thread = Thread(bot, slack, "pkg/api/types.go:12:3: undefined: Widget")
    assert "Give the run's Prow link: grep <run>" in thread.say("grep Widget")
