"""`watch <org/repo>`: one post when a cause starts to hit several PRs, and one when it ends."""

import pytest

from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO

pytestmark = pytest.mark.usefixtures("unnamed")


@pytest.fixture
def unnamed(ci):
    ci.follow("most_watched = 1")


@pytest.fixture
def news(later):
    """The index is fed, and then the watch looks at it."""
    return lambda: [*later(), *later(61)]


def test_an_outage_under_way_is_told_once_and_so_are_its_end_and_its_return(ci, watch, news, bot, slack, database_url):
    for pull in (1, 2, 3):
        ci.run(pull, 11 - pull)
    assert not ci.deck.calls
    assert "Watching" in watch(REPO)

    (began,) = news()
    assert "3 runs of 1 job on 3 PRs" in began
    assert "account" in began
    ci.run(4, 7, job=OTHER_JOB)
    bot.stop()
    assert news() == []

    ci.run(5, 6, PASS)
    (ended,) = news()
    assert "has ended" in ended
    assert "4 runs of 2 jobs on 4 PRs" in ended
    ci.run(6, 5)
    assert news() == []
    ci.run(7, 4)
    assert ["6 PRs" in post for post in news()] == [True]
    assert len(slack.posted(CHANNEL)) == 4


def test_one_prs_failures_a_thin_flake_and_an_ended_outage_are_no_news(ci, watch, news):
    ci.run(1, 11)
    ci.run(2, 10)
    for pull in range(3, 10):
        ci.run(pull, 11 - pull, DNS_LOG if pull % 3 == 0 else PASS)
    for ago in (3, 2):
        ci.run(20, ago, "error: the widget would not turn\n", OTHER_JOB)
    watch(REPO)
    assert news() == []


def test_a_flake_that_suddenly_spreads_is_news(ci, watch, news):
    for pull in range(1, 14):
        ci.run(pull, 8 - pull / 2, DNS_LOG if pull % 3 == 1 else PASS)
    watch(REPO)
    assert ["It comes and goes" in post for post in news()] == [True]


def test_watches_add_only_so_many_public_repositories(ci, watch, bot, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    for repo in (REPO, "openshift/gadget"):
        github.add_pull(repo, 1)
    github.private.add(github.add_pull("openshift/secret", 1).repo)
    assert "no public repository" in words_of(bot.ask("watch openshift/secret"))
    watch(REPO)
    assert "Watches can add 1 repositor" in words_of(bot.ask("watch openshift/gadget"))
    assert "Watching" in watch(REPO, channel="C0OTHER")
