import pytest

from bot.changes.fetch import LONGEST_PATCH, SPARE_REQUESTS, read_change, read_changes
from bot.changes.matching import Change, FailureText
from bot.model.errors import Denied, Missing, Unavailable, Unreadable
from bot.model.failure import Failure
from testbed.github import HEAD_SHA

PULL = "openshift/lamp#1"
EDIT = "@@ -1 +1 @@\n-old\n+new"
DNS_IS_DOWN = [FailureText([Failure("Cluster operator dns is not available")])]


@pytest.fixture
def signed_in(github, monkeypatch, make_sources):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    return make_sources


def merged(github, count):
    """So many PRs, of which only the last is in the dns operator."""
    pulls = [*(("openshift/lamp", n) for n in range(1, count)), ("openshift/cluster-dns-operator", count)]
    for repo, number in pulls:
        github.add_pull(repo, number, merged=True, patches={"a.go": EDIT})
    return [Change(f"{repo}#{number}", "As the changelog has it", ("image",)) for repo, number in pulls]


def test_every_page_of_files_is_read_and_of_vendored_ones_only_the_path(github, signed_in):
    github.add_pull("openshift/lamp", 1, patches={f"vendor/{n}.go": EDIT for n in range(230)} | {"web/a.go": EDIT})
    change = read_change(PULL, signed_in())
    assert (len(change.files), change.is_whole) == (231, True)
    assert [(file.path, file.added) for file in change.files if file.added] == [("web/a.go", "new")]


@pytest.mark.parametrize(
    "patches",
    [{"a.go": EDIT + "\n+line" * LONGEST_PATCH}, {"a.go": None}, {f"{n}.go": EDIT for n in range(1001)}],
    ids=["a long patch", "a patch that GitHub withholds", "too many files"],
)
def test_a_diff_past_a_bound_is_read_in_part_and_says_so(github, signed_in, patches):
    github.add_pull("openshift/lamp", 1, patches=patches)
    change = read_change(PULL, signed_in())
    assert (change.is_read, change.is_whole) == (True, False)
    assert len(change.files[0].added) < LONGEST_PATCH


def test_a_run_of_an_earlier_commit_gets_that_commits_files(github, signed_in):
    github.add_pull("openshift/lamp", 1, patches={"now.go": EDIT}, earlier_patches={"c3" * 20: {"then.go": EDIT}})
    sources = signed_in()
    assert [read_change(PULL, sources, sha).files[0].path for sha in ("c3" * 20, HEAD_SHA)] == ["then.go", "now.go"]
    with pytest.raises(Missing, match="commit d4d4d4d"):
        read_change(PULL, sources, "d4" * 20)


def test_a_commit_is_read_once_and_a_push_is_noticed(github, signed_in):
    pull, sources = github.add_pull("openshift/lamp", 1, patches={"a.go": EDIT}), signed_in()
    first, calls = read_change(PULL, sources, HEAD_SHA), len(github.calls)
    assert (read_change(PULL, sources, HEAD_SHA), len(github.calls)) == (first, calls)
    pull.sha, pull.patches = "c3" * 20, {"b.go": EDIT}
    assert read_change(PULL, sources).files[0].path == "b.go"


def test_merged_prs_are_read_once_and_keep_the_changelogs_words(github, signed_in):
    known, sources = merged(github, 12), signed_in()
    (changes, unread), calls = read_changes(known, DNS_IS_DOWN, sources), len(github.calls)
    assert [(c.pull, c.title, c.images, c.is_read) for c in changes] == [
        (c.pull, c.title, c.images, True) for c in known
    ]
    assert (read_changes(known, [], sources), len(github.calls), unread) == ((changes, []), calls, [])


def test_credentials_in_a_diff_are_masked_before_it_is_kept(github, signed_in):
    token = "ghp_" + "a1B2" * 9
    github.add_pull("openshift/lamp", 1, f"Use {token}", patches={"a.go": f'{EDIT}\n+login("{token}")'})
    sources = signed_in()
    for _ in ("fetched", "cached"):
        assert token not in repr(read_change(PULL, sources, HEAD_SHA))


def test_a_private_repository_is_read_only_while_it_is_listed(github, signed_in, configure):
    github.add_pull("openshift/lamp", 1, "A secret plan", merged=True, patches={"a.go": EDIT})
    github.private.add("openshift/lamp")
    unlisted = signed_in()
    configure('[github]\nprivate_repos = ["openshift/lamp"]')
    assert read_change(PULL, signed_in(memory=unlisted.memory)).is_read
    with pytest.raises(Denied, match="is private"):
        read_change(PULL, unlisted)
    changes, (unread,) = read_changes([Change(PULL)], [], unlisted)
    assert (changes, unread.outage) == ([Change(PULL)], False)


def test_without_a_token_the_most_promising_are_read_within_the_limit(github, make_sources):
    github.remaining = 60
    changes, (unread,) = read_changes(merged(github, 70), DNS_IS_DOWN, make_sources())
    assert (changes[-1].is_read, len(github.calls)) == (True, 45)
    assert (unread.source, unread.outage) == ("the files of 25 of 70 PRs", True)
    assert "GITHUB_TOKEN" in unread.reason


def test_the_last_requests_of_the_hour_are_left_for_other_questions(github, make_sources):
    github.remaining = SPARE_REQUESTS + 15
    changes, unread = read_changes(merged(github, 40), DNS_IS_DOWN, make_sources())
    assert 15 <= sum(change.is_read for change in changes) < 25
    assert [item.outage for item in unread] == [True]


def test_a_used_up_rate_limit_is_an_outage_and_stops_the_reading(github, signed_in):
    github.remaining = 0
    changes, unread = read_changes(merged(github, 40), DNS_IS_DOWN, signed_in())
    assert not any(change.is_read for change in changes)
    assert unread
    assert all(item.outage and "rate limit" in item.reason for item in unread)
    assert len(github.calls) <= 8
    with pytest.raises(Unavailable):
        read_change(PULL, signed_in())


def test_a_pr_that_is_gone_does_not_lose_the_others(github, signed_in):
    changes, (unread,) = read_changes([*merged(github, 2), Change("openshift/lamp#99")], [], signed_in())
    assert [change.is_read for change in changes] == [True, True, False]
    assert unread.source == "the files of openshift/lamp#99"


def test_a_wrong_name_is_refused_without_a_request(github, signed_in):
    with pytest.raises(Unreadable, match="not the name of a pull request"):
        read_change("lamp 1", signed_in())
    assert github.calls == []
