import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.formats.links import PayloadLink, find_payloads, is_name, parse_target
from bot.formats.releases import controller_url
from handlers.demo.sample_payload import ERROR, STREAM

TAG = f"{STREAM}-2026-05-30-072431"
CONTROLLER = "https://amd64.ocp.releases.ci.openshift.org"
SIPPY = "https://sippy.dptools.openshift.org/sippy-ng/release/5.0"


@pytest.mark.parametrize(
    "text",
    [
        TAG,
        f" `{TAG}`.",
        TAG.upper(),
        f"registry.ci.openshift.org/ocp/release-5:{TAG}",
        f"{CONTROLLER}/releasestream/{STREAM}/release/{TAG}?from=x",
        f"{CONTROLLER}/releasestream/5.0.0-0.ci/release/{TAG}",
        f"{CONTROLLER}/api/v1/releasestream/{STREAM}/release/{TAG}",
        f"amd64.ocp.releases.ci.openshift.org/releasetag/{TAG}",
        f"<{SIPPY}/tags/{TAG}/testfailures>",
    ],
)
def test_ways_to_name_a_payload(text):
    assert parse_target(text) == PayloadLink(STREAM, TAG)


@pytest.mark.parametrize(
    ("text", "name", "host"),
    [
        (f"{CONTROLLER}/#5.0.0-0.ci", "5.0.0-0.ci", "amd64.ocp"),
        ("https://elsewhere.example/releasestream/4.22.0-0.nightly-multi", "4.22.0-0.nightly-multi", "multi.ocp"),
        (f"{SIPPY}/streams/arm64/nightly/overview", "5.0.0-0.nightly-arm64", "arm64.ocp"),
        (f"{SIPPY}/streams/amd64/nightly", STREAM, "amd64.ocp"),
        ("4.21.0-0.okd-scos", "4.21.0-0.okd-scos", "amd64.origin"),
    ],
)
def test_a_streams_name_picks_its_controller(text, name, host):
    assert parse_target(text) == PayloadLink(name)
    assert controller_url(name) == f"https://{host}.releases.ci.openshift.org"


@pytest.mark.parametrize("text", [TAG[:-1], f"{TAG}1", f"{STREAM}-sparc", "5.0.0-0.circle", "4.20.3"])
def test_a_damaged_tag_is_not_taken_for_its_stream(text):
    assert (parse_target(text), find_payloads(text)) == (None, [])


@given(st.lists(st.sampled_from([TAG, STREAM, "-arm64", "/", "..", "?", " ", "٣", "-", "%2f", ":"]), max_size=6))
def test_whatever_is_found_is_safe_in_a_path(parts):
    assert all(is_name(link.tag or link.stream) for link in find_payloads("".join(parts)))


def test_a_sentence_names_a_payload_and_a_log_does_not(stream, analyze):
    tag = stream.broken()

    assert analyze("-", stdin=f"what happened to {tag}?")["payload"]["tag"] == tag
    assert analyze("-", stdin=f"Installing from release:{tag}\n{ERROR}")["payload"] is None


def test_quoted_lines_are_still_answered_when_the_payload_is_pruned(stream, analyze):
    report = analyze("-", stdin=f"{STREAM}-2020-01-01-000000 was rejected:\n{ERROR}")

    assert "widget-tests-ext.gz" in report["verdict"]["summary"]
    assert "has pruned" in report["unread"][0]["reason"]


def test_slack_shows_the_causes_then_the_suspect_and_gets_the_picture(stream, bot, slack, github):
    github.latency = 0.5
    bot.ask(f"why was {stream.broken()} rejected?")

    edits = [call.body.decode() for call in slack.calls if call.path.endswith("chat.update")]
    assert "widget-tests-ext.gz" in edits[0]
    assert "Probably" not in edits[0]
    assert "Probably" in edits[-1]
    assert [file["data"][:4] for file in slack.uploads.values()] == [b"\x89PNG"]


def test_a_bug_about_a_rejection_gets_the_triage_and_one_that_gives_a_version_does_not(stream, jira, bot):
    tag = stream.broken()
    bot.hear(jira.add_issue("OCPBUGS-1", f"Payload {tag} was rejected."))
    bot.hear(jira.add_issue("OCPBUGS-2", f"The save button is blue in CI.\nVersion: {tag}"))

    [comment] = jira.bot_comments("OCPBUGS-1")
    assert "Probably" in str(comment["body"])
    assert len(jira.issues["OCPBUGS-1"]["fields"]["attachment"]) == 1
    assert jira.bot_comments("OCPBUGS-2") == []


def test_a_comment_asks_about_a_tag(stream, jira, bot):
    jira.add_issue("OCPBUGS-1", "The save button is blue.")
    bot.hear(jira.comment("OCPBUGS-1", f"/triage {stream.broken()}"))

    assert "Probably" in str(jira.bot_comments("OCPBUGS-1")[-1]["body"])


def test_a_payload_names_the_known_issue_of_its_cause(stream, jira, bot, slack):
    jira.add_issue("OCPBUGS-7", summary="The widget tests are not in their image")
    bot.ask(f"known add OCPBUGS-7 {ERROR}")
    bot.ask(stream.broken())

    edits = [call.body.decode() for call in slack.calls if call.path.endswith("chat.update")]
    assert "Probably" in edits[-1]
    assert "Known issue OCPBUGS-7" in edits[-1]
