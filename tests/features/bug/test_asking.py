"""Questions about a bug or its fix, in Jira and in Slack."""

import json
import time

import pytest

from handlers.demo.sample_runs import stamp
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, mention
from tests.features.bug.scene import DAY, ERROR, REPO, Nightly, bodies

KEY, OTHER = "OCPBUGS-10", "OCPBUGS-11"


@pytest.fixture
def ask(bot, jira):
    def send(text, key=KEY):
        bot.hear(jira.comment(key, f"/triage {text}"))
        return bodies(jira, key)[-1]

    return send


@pytest.fixture
def stream(releases, sippy, gcs, github):
    """PR 1 went into a rejected payload, PR 2 merged after the last, PR 3 before the first, and PR 4 is open."""
    sippy.answers["/releases"] = {"releases": ["5.0"]}
    job = Nightly(gcs)
    github.add_pull(REPO, 3, state="closed", merged=True, merged_at=stamp(job.at - 9 * DAY))
    job.cut(releases)
    github.add_pull(REPO, 1, state="closed", merged=True, merged_at=stamp(job.at + 60))
    tags = [job.cut(releases), job.cut(releases, 1, phase="Rejected"), job.cut(releases)]
    github.add_pull(REPO, 2, state="closed", merged=True, merged_at=stamp(time.time()))
    github.add_pull(REPO, 4)
    return tags


def pull_requests(first_payloads):
    """As Sippy's `PullRequestReport`, which has a PR only under the release of its own jobs."""

    def answer(call):
        [wanted] = json.loads(call.query["filter"])["items"]
        rows = [{"link": link, "first_nightly_payload": tag} for link, tag in first_payloads.items()]
        listed = rows if call.query["release"] == "Presubmits" else []
        return [row for row in listed if row[wanted["columnField"]] == wanted["value"]]

    return answer


def test_which_payload_has_a_pr(stream, bot, slack, jira, ask, sippy, cli):
    for text in (f"{REPO}#1", "widget-operator#2?", f"https://github.com/{REPO}/pull/3 in 5.0", f"{REPO}#4"):
        bot.ask(f"which payload has {text}")
    landed, awaited, pruned, unmerged = map(words_of, slack.posted(CHANNEL))
    assert f"First in {stream[1]} (Rejected)" in landed
    assert f"The first accepted payload with it is {stream[2]}." in landed
    assert "Not in a payload yet" in awaited
    assert "before the oldest payload" in pruned
    assert "has not merged yet" in unmerged

    jira.add_issue(KEY, "A bug")
    assert stream[1] in ask("which payload has widget-operator#1")
    old = "5.0.0-0.nightly-2020-01-02-030405"
    sippy.answers["/pull_requests"] = pull_requests({f"https://github.com/{REPO}/pull/3": old})
    assert f"First in {old}" in cli("analyze", f"which payload has {REPO}#3").out


def test_a_private_repositorys_pr_stays_out_of_a_public_comment(
    stream, bot, jira, github, gcs, ask, configure, monkeypatch
):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    configure(f'[jira]\ncalls_per_second = 40\n[github]\nprivate_repos = ["{REPO}"]')
    github.private.add(REPO)
    created = jira.add_issue(KEY, f"The job fails: {Nightly(gcs).run('xxx')}")
    jira.web_links[KEY] = [f"https://github.com/{REPO}/pull/1"]
    bot.hear(created)

    assert "merged" not in bodies(jira, KEY)[0]
    assert "is private" in ask(f"which payload has {REPO}#1")


def test_known_ties_a_run_to_the_bug_which_is_then_followed(bot, jira, slack, gcs, ask, database_url):
    job = Nightly(gcs)
    bot.hear(jira.add_issue(KEY, "Widgets will not spread."), jira.add_issue(OTHER, "Another."))
    assert "no failure" in ask("known")
    assert ask(f"known {job.run('x.x')}").startswith(f"Known issue [{KEY}|")
    assert "added by a person" in ask("known list")

    bot.ask(job.run("x"))
    assert f"Known issue {KEY}" in words_of(slack.posted(CHANNEL)[0])
    assert "Still failing. 2 of 3 runs" in "".join(bodies(jira, KEY))

    assert f"in place of {KEY}" in ask(f"dup of {OTHER}")
    assert "Removed 1 known issue" in ask("known remove", OTHER)
    assert "in Slack" in ask("known history")


def test_can_i_close_this(bot, jira, slack, gcs, ask):
    bot.hear(jira.add_issue(KEY, f"The job fails: {Nightly(gcs).run('x.xx')}"))
    bot.hear(
        jira.add_issue(OTHER, f"Seen in CI:\n{{code}}{ERROR}{{code}}"), jira.add_issue("OCPBUGS-12", "It is blue.")
    )

    assert ask("can I close this?").startswith("*No.* 3 of 4 runs in the last week failed with the same error")
    assert ask("ok to close?", OTHER).startswith("*Probably, as a duplicate.*")
    assert ask("can this be closed", "OCPBUGS-12").startswith("*The bot cannot tell.*")

    bot.ask(KEY)
    [root] = slack.posted(CHANNEL)
    bot.send(mention(slack.say(CHANNEL, "<@U0BOT> can we close it?", thread_ts=root["ts"])))
    assert words_of(slack.posted(CHANNEL, root)[-1]).startswith("No. 3 of 4 runs")


def test_questions_that_are_not_understood_share_one_comment(bot, jira, run_link, ask):
    bot.hear(jira.add_issue(KEY, f"CI fails: {run_link}"))
    for text in ("sing a song", "hlep", "make me a sandwich"):
        ask(text)

    assert len(bodies(jira, KEY)) == 2
