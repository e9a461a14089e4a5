"""Slow changelogs, OKD's streams and the streams of stable releases."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.clients.releases import Releases
from bot.formats.links import DeadLink, PayloadLink, parse_target
from bot.formats.payload_names import tag_order
from bot.formats.releases import controller_url
from bot.model.errors import Unavailable
from bot.payloads.triage import payload_triage
from handlers.demo.sample_payload import JOBS, STREAM
from tests.features.payload.conftest import TITLES

OKD = "4.22.0-0.okd-scos-nightly"
GONE = {job: {"state": "Failed", "url": ""} for job in JOBS}
PASSED = {job: {"state": "Succeeded"} for job in JOBS}


def page(host, path):
    return f"https://{host}.releases.ci.openshift.org/{path}"


def test_changelogs_that_block_neither_pause_the_controller_nor_pile_up(stream, releases, configure, make_sources):
    configure(limits="request_seconds = 0.4")
    releases.deliveries["/changelog"] = "hang"
    for _ in range(8):
        stream.add(jobs=GONE)
    sources, link = make_sources(), PayloadLink(STREAM, stream.broken())

    for _ in range(2):
        [cause] = payload_triage(link, sources).causes
        assert (bool(cause.found), cause.changes) == (True, None)
        assert sources.releases.check()
    asked = [call.query["to"] for call in releases.calls if call.path == "/changelog"]
    assert len(asked) == len(set(asked)) <= 8


def test_one_controller_that_hangs_does_not_pause_another(releases, configure, make_sources, monkeypatch):
    configure(limits="request_seconds = 0.1")
    monkeypatch.setattr("bot.clients.releases.controller_url", lambda name: releases.url)
    releases.deliveries[OKD] = "hang"
    sources = make_sources()
    client = Releases("", sources.retry, sources.memory)

    for _ in range(4):
        with pytest.raises(Unavailable) as raised:
            client.tags(OKD)
    assert "keeps timing out" in str(raised.value)
    assert client.tags("4-stable") == []


@pytest.mark.parametrize(
    ("text", "name", "tag", "host"),
    [
        (f"{OKD}-2026-06-10-015300", OKD, f"{OKD}-2026-06-10-015300", "amd64.origin"),
        ("https://sippy.example/sippy-ng/release/4.22-okd/streams/amd64/okd-scos-nightly", OKD, "", "amd64.origin"),
        ("4-stable", "4-stable", "", "amd64.ocp"),
        (page("amd64.ocp", "#4-dev-preview"), "4-dev-preview", "", "amd64.ocp"),
        (page("amd64.ocp", "releasestream/4-stable/release/4.20.3?from=4.20.2"), "4-stable", "4.20.3", "amd64.ocp"),
        (
            page("multi.ocp", "releasestream/5-stable-multi/release/5.0.0-rc.1"),
            "5-stable-multi",
            "5.0.0-rc.1",
            "multi.ocp",
        ),
        (page("arm64.ocp", "releasetag/4.21.0-ec.2"), "4-dev-preview-arm64", "4.21.0-ec.2", "arm64.ocp"),
        (page("amd64.origin", "releasetag/4.19.0-okd-scos.0"), "4-scos-stable", "4.19.0-okd-scos.0", "amd64.origin"),
        (
            page("amd64.origin", "releasetag/4.20.0-okd-scos.ec.3"),
            "4-scos-next",
            "4.20.0-okd-scos.ec.3",
            "amd64.origin",
        ),
    ],
)
def test_streams_and_their_controllers(text, name, tag, host):
    assert parse_target(text) == PayloadLink(name, tag)
    assert controller_url(name) == page(host, "")[:-1]


def test_okds_old_stable_stream_is_not_taken_for_openshifts():
    assert isinstance(parse_target(page("amd64.origin", "releasestream/4-stable")), DeadLink)


@pytest.fixture
def stable(stream, releases):
    for tag in ("4.19.8", "4.19.9"):
        releases.add(tag, "Accepted", PASSED, stream="4-stable")
    releases.add("4.19.10", "Rejected", stream.all_failed(), TITLES, stream="4-stable")
    releases.add("4.20.0-rc.1", "Accepted", PASSED, stream="4-stable")
    releases.add("4.20.0", "Rejected", stream.all_failed(), stream="4-stable")


def test_a_stable_release_is_compared_with_the_one_before_it_in_its_minor(stable, analyze, tmp_path):
    report = analyze(page("amd64.ocp", "releasestream/4-stable/release/4.19.10"), "--timeline", tmp_path / "a.png")

    [cause] = report["payload"]["causes"]
    assert (cause["first_payload"], cause["suspects"][0]["blamed"]) == ("4.19.10", True)
    assert "from=4.19.9&to=4.19.10" in str(report["findings"])
    assert (tmp_path / "a.png").stat().st_size


def test_a_stable_stream_gives_its_highest_version(stable, analyze):
    report = analyze("4-stable")

    assert report["payload"]["tag"] == "4.20.0"
    assert "The stream's last accepted payload is 4.20.0-rc.1." in report["context"]
    assert "1970" not in str(report)


@pytest.mark.parametrize("text", ["4.19.10", "quay.io/openshift-release-dev/ocp-release:4.19.10-x86_64"])
def test_the_command_takes_a_bare_version(stable, bot, slack, text):
    bot.ask(f"payload {text}")
    assert "Probably" in [call.body.decode() for call in slack.calls if call.path.endswith("chat.update")][-1]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30), st.integers(0, 2), st.integers(0, 30)), max_size=8))
def test_tags_sort_as_their_versions_do(versions):
    tags = [f"4.{minor}.{patch}{(f'-ec.{n}', f'-rc.{n}', '')[kind]}" for minor, patch, kind, n in sorted(versions)]
    assert sorted(tags, key=tag_order, reverse=True) == tags[::-1]
