import json

import msgspec
import pytest

from bot.formats.github import CheckRun, Comment, PullRequest, Status
from bot.model.errors import BadRequest, Denied, Missing, Unavailable, Unreadable
from handlers.demo.standins.server import HttpAnswer as Answer
from handlers.demo.standins.server import json_answer

PR = ("acme", "widgets", 7)


def posts(github):
    return [call for call in github.calls if call.method == "POST"]


def test_every_page_of_statuses_and_comments_is_read(github, pull, make_sources):
    for number in range(230):
        pull.status(f"ci/prow/job-{number}", "success")
        pull.comment("someone", f"comment {number}")
    client = make_sources().github
    assert len(client.statuses("acme", "widgets", pull.sha)) == 230
    assert [comment.text for comment in client.comments(*PR)] == [f"comment {n}" for n in range(230)]
    assert len(github.calls) == 6


def test_an_endless_list_is_refused(github, make_sources, monkeypatch):
    endless = json_answer([], headers={"Link": f'<{github.url}/elsewhere>; rel="next"'})
    monkeypatch.setattr(github, "answer", lambda _call: endless)
    with pytest.raises(Unreadable, match="longer than the 3,000 entries"):
        make_sources().github.comments(*PR)
    assert {call.path for call in github.calls} == {"/repos/acme/widgets/issues/7/comments"}


def test_a_renamed_repository_is_followed(github, pull, make_sources, monkeypatch):
    answer, moved = github.answer, Answer(301, headers={"Location": f"{github.url}/repos/acme/widgets/pulls/7"})
    monkeypatch.setattr(github, "answer", lambda call: moved if "/old/" in call.path else answer(call))
    assert make_sources().github.pull("acme", "old", 7).base.repo.full_name == "acme/widgets"


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_throttle_is_waited_out(github, pull, make_sources, status):
    github.throttle(status, Retry_After="0")
    assert make_sources().github.pull(*PR).head_sha == pull.sha


@pytest.mark.parametrize("status", [403, 429])
def test_a_secondary_limit_is_not_hammered(github, pull, make_sources, status):
    github.throttle(status)
    with pytest.raises(Unavailable, match="try again in 60 s"):
        make_sources().github.pull(*PR)
    assert len(github.calls) == 1


def test_the_hourly_limit_says_when_it_ends_and_how_to_raise_it(github, pull, make_sources):
    github.remaining = 0
    with pytest.raises(Unavailable, match=r"try again in 25 min\. Set GITHUB_TOKEN"):
        make_sources().github.pull(*PR)


def test_errors_name_their_cause(github, pull, make_sources, monkeypatch):
    with pytest.raises(Missing, match="no pull request acme/widgets#8"):
        make_sources().github.pull("acme", "widgets", 8)
    with pytest.raises(Unreadable, match="not the name"):
        make_sources().github.pull("acme", "../../user", 7)
    with pytest.raises(Denied, match="set GITHUB_TOKEN"):
        make_sources().github.whoami()
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    with pytest.raises(Denied, match="replace GITHUB_TOKEN"):
        make_sources().github.pull(*PR)


def test_a_snapshot_asks_once_and_leaves_its_client_current(github, pull, make_sources):
    client = make_sources().github
    snapshot = client.snapshot()
    snapshot.pull(*PR)
    pull.state = "closed"
    assert (snapshot.pull(*PR).state, client.pull(*PR).state, len(github.calls)) == ("open", "closed", 2)


@pytest.mark.usefixtures("token")
class TestPosting:
    @pytest.mark.parametrize("faults", [(), ("drop",), (502, "drop"), (429, 500)])
    def test_a_command_is_posted_once_whatever_is_lost(self, github, pull, make_sources, faults):
        github.fail("POST", *faults)
        urls = {make_sources().github.post_command(*PR, "/test unit e2e-4.20", "click-1") for _ in range(2)}
        assert [c["body"] for c in pull.comments] == ["/test unit e2e-4.20\n\n<!-- ci-triage click-1 -->"]
        assert urls == {pull.comments[0]["html_url"]}

    def test_only_our_own_comment_with_the_whole_marker_counts(self, github, pull, make_sources):
        pull.comment("stranger", "<!-- ci-triage click-1 -->")
        for marker in ("click-12", "click-1"):
            make_sources().github.post_command(*PR, "/retest", marker)
        assert len(posts(github)) == 2

    def test_nothing_is_posted_when_the_search_for_the_marker_fails(self, github, pull, make_sources):
        github.fail("GET /repos/acme/widgets/issues/7/comments", *[503] * 8)
        with pytest.raises(Unavailable):
            make_sources().github.post_command(*PR, "/retest", "click-1")
        assert not posts(github)

    @pytest.mark.parametrize(
        "command",
        ["/lgtm", "/test", "/test all", "/test a\n/lgtm", "/test a\n", "/retest\n", "/test a,b", "/test ?", "/test é"],
    )
    def test_other_commands_are_refused(self, github, pull, make_sources, command):
        with pytest.raises(BadRequest, match="posts only"):
            make_sources().github.post_command(*PR, command, "click-1")
        assert not github.calls

    def test_a_read_only_token_is_explained(self, github, pull, make_sources):
        github.may_write = False
        with pytest.raises(Denied, match="needs write access"):
            make_sources().github.post_command(*PR, "/retest", "click-1")
        assert len(posts(github)) == 1


@pytest.mark.parametrize(
    ("record", "schema", "borrowed"),
    [
        (PullRequest, "pull-request", {"pull_request"}),
        (Status, "simple-commit-status", set()),
        (CheckRun, "check-run", set()),
        (Comment, "issue-comment", {"submitted_at"}),
    ],
)
def test_records_fit_githubs_published_schema(shared, record, schema, borrowed):
    document = json.loads((shared / "services/schemas/github-rest-subset.openapi.json").read_text())
    published = document["components"]["schemas"][schema]
    for field in msgspec.structs.fields(record):
        if field.encode_name not in borrowed:
            assert field.encode_name in published["required"] or not field.required
            if published["properties"][field.encode_name].get("nullable"):
                assert msgspec.convert(None, field.type) is None
