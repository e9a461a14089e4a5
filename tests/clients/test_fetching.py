import gzip
import json
import random
import time
from email.utils import formatdate

import pytest

from bot.clients.retry import Transient
from bot.model.errors import Unavailable, Unreadable
from handlers.demo import sample_runs
from handlers.demo.standins.server import HttpAnswer as Answer

STARTED = 1_780_000_000
LOG = sample_runs.no_lease(STARTED)["build-log.txt"]
REDACTED = "This file contained potentially sensitive information and has been removed.\n"


@pytest.fixture
def link(gcs):
    return sample_runs.put_run(gcs, 7, STARTED, {"build-log.txt": LOG})


@pytest.fixture
def files(gcs, make_sources):
    return make_sources().gcs.run("", "logs/j/1")


def test_links_without_a_path_or_to_closed_buckets_find_the_run(analyze, gcs, sippy, link):
    run_id = link.rpartition("/")[2]
    sippy.answers["/job/run/summary"] = {"url": link}
    for target in (
        f"https://prow.ci.openshift.org/log?job={sample_runs.JOB}&id={run_id}",
        link.replace("test-platform-results-public", "origin-ci-test"),
        link.replace("prow.ci.openshift.org", "prow.invalid"),
        run_id,
    ):
        assert analyze(target)["subject"]["url"] == link
    assert all("/b/test-platform-results-public/" in call.path for call in gcs.calls)


def test_a_pointer_cannot_lead_to_another_bucket(cli, gcs):
    gcs.put("pr-logs/directory/j/1.txt", "gs://elsewhere/pr-logs/pull/1/j/1")

    assert cli("analyze", "https://prow.ci.openshift.org/view/prowjob/j/1").status == 1
    assert not any("elsewhere" in call.path for call in gcs.calls)


def test_exit_statuses(cli, gcs, link, tmp_path):
    assert cli("analyze", link).status == 0
    assert [cli("analyze", target).status for target in (link + "9", tmp_path / "absent", "blob:https://x/1")] == [
        1
    ] * 3
    assert cli("analyze").status == 2
    gcs.calls.clear()
    assert "--offline" in cli("analyze", link, "--offline").err
    assert gcs.calls == []


def test_a_link_inside_piped_text_is_followed_unless_offline(analyze, gcs, link):
    text = f"This one is red: {link}"

    assert analyze("-", "--offline", stdin=text)["verdict"]["category"] == "unknown"
    assert gcs.calls == []
    assert analyze("-", stdin=text)["verdict"]["category"] == "infrastructure"


def test_passing_faults_are_retried_and_lasting_ones_reported(analyze, cli, gcs, link):
    gcs.fail("build-log.txt", 429, 500, "drop", 503)
    assert analyze(link)["verdict"]["category"] == "infrastructure"

    gcs.down = True
    assert cli("analyze", link).err.endswith("is not answering (HTTP 503); try again in a few minutes.\n")


def test_retry_after_is_obeyed_unless_it_is_past_the_deadline(sippy, make_sources):
    answers = [Answer(429, headers={"Retry-After": "1"}), [1], Answer(429, headers={"Retry-After": "3600"})]
    sippy.answers["/x"] = lambda call: answers.pop(0)
    client = make_sources().sippy

    assert client.get("/x", list[int], cache_seconds=0) == [1]
    assert sippy.calls[1].at - sippy.calls[0].at >= 1
    with pytest.raises(Unavailable):
        client.get("/x", list[int])
    assert len(sippy.calls) == 3
    assert 50 < Transient("", formatdate(time.time() + 60, usegmt=True)).wait <= 60


def test_a_redirect_to_another_server_is_not_followed(sippy, gcs, make_sources):
    sippy.answers["/x"] = Answer(302, headers={"Location": f"{gcs.url}/login"})

    with pytest.raises(Unreadable, match="redirected"):
        make_sources().sippy.get("/x", list[int])
    assert gcs.calls == []


def test_listings_are_paged_and_end_at_the_folder(gcs, files):
    gcs.page_size = 2
    gcs.put_run("logs/j/1", {f"a/{number}.xml": "x" for number in range(5)} | {"a/b.txt": ""})
    gcs.put("logs/j/12/a/other.xml", "x")

    assert [file.path for file in files.find("**.xml")] == [f"a/{number}.xml" for number in range(5)]


@pytest.mark.parametrize("stored", ["plain", "content encoding", "opaque gzip", "both"])
def test_gzip_is_known_by_its_bytes_for_whole_files_and_tails(gcs, files, stored):
    noise = random.Random(1)
    text = b"".join(b"line %d\n" % noise.getrandbits(60) for _ in range(5000))
    packed = gzip.compress(text) if stored in ("opaque gzip", "both") else text
    gcs.put("logs/j/1/journal", packed, gzip_encoded=stored in ("content encoding", "both"))

    assert files.read("journal") == text
    assert files.tail("journal", 1000) == text[text.index(b"\n", len(text) - 1001) + 1 :]


def test_empty_redacted_and_oversized_files(gcs, files):
    gcs.put_run("logs/j/1", {"empty": "", "gone": REDACTED, "bomb": gzip.compress(bytes(5_000_000))})

    assert files.read("empty") == files.tail("empty", 10) == b""
    with pytest.raises(Unreadable, match="leak scanner"):
        files.tail("gone", 1000)
    with pytest.raises(Unreadable, match="1 MB limit"):
        files.read("bomb", 1_000_000)


def test_one_unreadable_file_does_not_lose_the_report(analyze, gcs):
    run = sample_runs.node_outage(STARTED)
    run |= {name: '{"items": [{"lev' for name in run if name.endswith(".json")} | {"build-log.txt": REDACTED}
    report = analyze(sample_runs.put_run(gcs, 7, STARTED, run))

    assert report["failed_tests"] == [sample_runs.TEST]
    assert "leak scanner" in json.dumps(report["unread"])
    assert "e2e-timelines" in json.dumps(report["unread"])


@pytest.mark.parametrize(("name", "calls"), [("logs in", 1), ("logs in with --token=Zq7hunter2Zq7hunter2", 2)])
def test_an_answer_of_sippy_s_is_cached_unless_it_holds_a_credential(make_sources, sippy, name, calls):
    sippy.answers = {"/tests": [{"name": name}]}
    client = make_sources().sippy

    assert [client.get("/tests", list[dict]) for _ in range(2)] == [[{"name": name}]] * 2
    assert len(sippy.calls) == calls
