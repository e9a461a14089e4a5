"""What the bot sends stays what it meant to send."""

import io
import json

import pytest
from rich.console import Console

from bot.clients.jira import Pace
from bot.model.errors import BadRequest
from bot.render import jira as jira_markup
from bot.render import slack as slack_blocks
from bot.render.outline import OutlineLine, Span
from bot.render.terminal import terminal_text


@pytest.fixture
def pull(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    return github.add_pull("org/repo", 1)


def test_only_web_addresses_become_links():
    paragraphs = [[OutlineLine((Span("log", url="javascript:alert(1)"),))]]

    assert "javascript" not in json.dumps(slack_blocks.message(paragraphs))
    assert jira_markup.comment(paragraphs) == "log"


def test_a_quote_cannot_end_its_jira_block():
    comment = jira_markup.comment([[OutlineLine((Span("a {noformat} [~admin]"), Span("log")), "quote")]])

    assert comment.count("{noformat}") == 2


@pytest.mark.parametrize("kind", ["text", "bullet", "quote"])
def test_no_kind_of_line_sends_control_codes_to_the_terminal(kind):
    screen = io.StringIO()
    Console(file=screen, color_system=None).print(
        terminal_text([[OutlineLine((Span("a\x1b[2Jb"), Span("log")), kind)]])
    )

    assert "ab" in screen.getvalue()


def test_github_gets_nothing_but_a_rerun(pull, make_sources):
    with pytest.raises(BadRequest):
        make_sources().github.post_command("org", "repo", 1, "/retest\n/approve", "marker")
    assert pull.comments == []


def test_a_copy_of_our_github_marker_is_not_trusted(pull, github, make_sources):
    pull.comment("stranger", "<!-- ci-triage marker -->")
    make_sources().github.post_command("org", "repo", 1, "/retest", "marker")

    assert [comment["user"]["login"] for comment in pull.comments] == ["stranger", github.login]


def test_an_or_in_the_polled_query_stays_inside_the_time_window(bot, jira, configure):
    configure('[jira]\npoll_jql = "project = A OR project = B order by key"')
    bot.stage.settle()

    queries = [call.query["jql"] for call in jira.calls if "jql" in call.query]
    assert queries[0].startswith("(project = A OR project = B) AND updated >= -")


def test_calls_to_jira_are_spaced_out(monkeypatch):
    waits = []
    monkeypatch.setattr("bot.clients.jira.time", type("Clock", (), {"monotonic": lambda: 100, "sleep": waits.append}))
    pace = Pace(4)
    for _ in range(3):
        pace.wait()

    assert waits == [0, 0.25, 0.5]
