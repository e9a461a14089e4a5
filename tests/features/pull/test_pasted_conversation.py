import pytest

from bot.engine.question import ANYTHING, Question
from bot.features.pull.pasted import analyze_conversation_text
from bot.render.slack import verdict_message
from bot.routing.answerers import answer

INVALID = """@dev: This pull request references Jira Issue OCPBUGS-77, which is invalid:

expected the bug to target the "4.21.0" version, but no target version was set
Comment /jira refresh to re-evaluate validity if changes to the Jira bug are made.
"""
VALID = "@dev: This pull request references Jira Issue OCPBUGS-77, which is valid.\n"
STUCK = f"{INVALID}\n/hold until the installer change lands\n\n/lgtm nice work\n"
ECHO = "DetailsIn response to this:\n\n/hold\n\nInstructions for interacting with me using PR comments are here.\n"


@pytest.fixture
def read(analyze):
    return lambda text: analyze("-", "--offline", stdin=text)


def actions(report):
    return [suggestion["action"] for suggestion in report["suggestions"] if suggestion["target"] == "github"]


def state(report):
    return next(finding for finding in report["findings"] if finding["rule"] == "conversation")


def test_what_is_open_at_the_end_is_reported_with_its_remedy(read):
    report = read(STUCK)
    assert state(report)["data"]["open"] == ["bug-validity", "hold", "ineffective-command"]
    assert "until the installer change lands" in report["verdict"]["summary"]
    assert report["next_step"].startswith("Set the Target Version of OCPBUGS-77 to 4.21.0")
    assert actions(report) == ["/jira refresh", "/hold cancel", "/lgtm"]


@pytest.mark.parametrize(
    "paste",
    [
        STUCK.replace("\n", "\r\n"),
        STUCK.replace(" ", "\xa0").replace('"4.21.0"', "“4.21.0”"),
        "".join(f"> {line}\n" for line in STUCK.splitlines()),
        "".join(f"    {line}\n" for line in STUCK.splitlines()),
        "".join(f"{line} |\n|\n" for line in STUCK.splitlines() if line),
        f"```\n{STUCK}```",
        f"{{code:java}}{STUCK}{{code}}",
    ],
)
def test_the_way_it_was_pasted_changes_nothing(read, paste):
    assert read(paste) == read(STUCK)


@pytest.mark.parametrize("ending", ["", "> /hold\n", ECHO])
def test_what_was_settled_later_is_not_suggested(read, ending):
    report = read(f"{STUCK}\n/jira refresh\n{VALID}/hold cancel\n/lgtm /approve\n{ending}")
    assert not state(report)["data"]["open"]
    assert not actions(report)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/lifecycle stale", ["/remove-lifecycle stale"]),
        ("/lifecycle stale\n/lifecycle rotten\n/remove-lifecycle stale", ["/remove-lifecycle rotten"]),
        ("/lifecycle rotten\n/remove-lifecycle rotten", []),
        ("/lifecycle rotten\n/lifecycle frozen", []),
        ("/lifecycle rotten\n/close", []),
        ("[APPROVALNOTIFIER] This PR is NOT APPROVED", ["/approve"]),
    ],
)
def test_the_last_state_decides(read, text, expected):
    assert actions(read(text)) == expected


@pytest.mark.parametrize("text", ["", "GET /hold/items 500", "try /retest later", "/retest", "/approve/x: not found"])
def test_other_text_is_left_alone(text):
    assert analyze_conversation_text(text) is None


def test_the_merged_service_account_pr_has_nothing_open(read, shared):
    report = read((shared / "cases/service-account-pr.txt").read_text())
    assert state(report)["data"] == {
        "merged": True,
        "open": [],
        "seen": ["bug-validity", "hold", "ineffective-command"],
    }
    assert not actions(report)


def test_the_service_account_pr_part_way_through_is_on_hold(read, shared):
    text = (shared / "cases/service-account-pr.txt").read_text()
    assert actions(read(text.partition("/hold cancel")[0])) == ["/hold cancel"]


def test_the_rotten_lease_issue_can_be_revived(read, shared):
    assert actions(read((shared / "cases/lease-reelection-issue.txt").read_text())) == ["/remove-lifecycle rotten"]


@pytest.mark.parametrize(
    ("ending", "icon"), [("", "🔴"), ("openshift-merge-bot merged commit 1a2b3c4 into main", "⚪")]
)
def test_a_failure_quoted_in_a_conversation_is_red_until_the_pr_merges(make_sources, ending, icon):
    text = f'{STUCK}\nerror: failed to acquire lease for "aws-quota-slice": resources not found\n\n{ending}\n'
    *_, report = answer(Question(ANYTHING, text), make_sources())
    headline = verdict_message(report)["text"]
    assert (headline[0], report.verdict.category, "has merged" in headline) == (icon, "infrastructure", bool(ending))
