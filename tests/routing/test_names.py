import pytest

from bot.config.policy import Policy
from bot.engine.question import ANYTHING, Question
from bot.engine.slack_origin import SlackOrigin
from bot.formats.links import BugLink, JobLink, PullLink
from bot.model.errors import Denied
from bot.routing.answerers import answer
from bot.routing.names import NamedTest
from bot.routing.targets import find_target, references
from handlers.slack.commands import commands, understand

JOB = "periodic-ci-openshift-release-main-nightly-5.0-e2e-aws-ovn-serial"
TEST = "[sig-network] Services should not fail when a pod is deleted [Suite:k8s]"


def typed(text):
    return understand(text, SlackOrigin("C1", "U1", 0, response_url="unused"), Policy())


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("origin#123", PullLink("openshift", "origin", 123)),
        ("why is `origin#123` red?", PullLink("openshift", "origin", 123)),
        ("look at (kubernetes/test-infra#9), please", PullLink("kubernetes", "test-infra", 9)),
        (JOB, JobLink(JOB)),
        (f"what's up with {JOB}?", JobLink(JOB)),
        (TEST, NamedTest(TEST)),
        (f'is "{TEST}" flaky?', NamedTest(TEST)),
        (f"what about {TEST}?", NamedTest(TEST)),
        ("and ocpbugs-7?", BugLink("OCPBUGS-7")),
        ("PR#123 is not utf-8", None),
        ("https://example.com/page#123", None),
        (f'failed: (2m1s) "{TEST}"', None),
        ("periodic-sync ran", None),
    ],
)
def test_what_a_sentence_names(text, target):
    assert [find_target(name, Policy().prows) for name in references(text, Policy())] == [target] * bool(target)


def test_a_short_name_works_after_a_command_and_on_the_command_line(github, analyze):
    github.add_pull("openshift/origin", 123)

    assert typed("retest origin#123").details.question == Question("retest", "openshift/origin#123")
    assert analyze("origin#123")["subject"]["kind"] == "pull"
    assert analyze("-", stdin="why has origin#123 failed?")["subject"]["kind"] == "pull"


def test_a_job_and_a_test_go_to_their_features(gcs, sippy, cli):
    assert f"has no runs of {JOB}" in cli("analyze", JOB).err
    cli("analyze", TEST)
    assert sippy.calls


@pytest.mark.parametrize("command", [c for c in commands() if not c.takes_any_text], ids=lambda command: command.name)
@pytest.mark.parametrize(
    "rest",
    ["mismatch", "mismatch: expected sha256:0a, got sha256:1b", "code 503 from the registry", "x\nexit status 1"],
)
def test_a_paste_that_starts_with_a_commands_word_is_a_paste(command, rest):
    assert typed(f"{command.name} {rest}").details.question == Question(ANYTHING, f"{command.name} {rest}")


def test_a_near_miss_gets_a_guess(make_sources):
    assert "Did you mean /triage regression?" in typed("regresion 27/3/0 83/0/0")["text"]
    assert typed("help history")["text"].startswith("/triage history ")
    with pytest.raises(Denied, match="Did you mean OCPBUGS-12"):
        list(answer(Question(ANYTHING, "OCPBUG-12"), make_sources()))
