"""A bug that only quotes an error, or links a search, and what the index and ci-search add to it."""

import time

import pytest

from testbed.ci_search import Searched
from tests.features.bug.scene import DAY, ERROR, JOB, Nightly, bodies, named
from tests.index.ci import OTHER_JOB, PASS, REPO
from tests.runs import samples as s

KEY = "OCPBUGS-10"
LINE = "widget_test.go:41: the sprocket ledger lost its lease on shard seven"
FLAKE = s.container_log("unit", f"=== RUN   TestLedgerShards\n    {LINE}\n--- FAIL: TestLedgerShards (1.00s)\nFAIL")
TEXT = f"A flaky test:\n{{noformat}}\n{LINE}\n{{noformat}}"


@pytest.fixture
def flaking(jira, ci):
    """Six PRs hit the flake in two jobs, and each passed when it was run again."""
    ci.follow(other="[jira]\ncalls_per_second = 40")
    for number in range(1, 7):
        job = OTHER_JOB if number > 4 else s.JOB
        ci.run(number, 20 - 2 * number, FLAKE, job)
        ci.run(number, 19 - 2 * number, PASS, job)
    ci.index()
    return ci


def test_a_quoted_error_is_counted_in_every_job_and_its_reruns_bring_a_label(database_url, flaking, bot, jira):
    bot.hear(jira.add_issue(KEY, TEXT))

    [body] = bodies(jira, KEY)
    assert body.startswith("*Still failing.* 6 of 12 runs of widget-main-e2e-aws and widget-main-e2e-gcp")
    assert "It hit 6 PRs in the last week." in body
    assert "{{label test-flake}} · Reruns on the same commit passed 6 times in 6." in body


def test_the_index_proves_a_fix_from_its_merge(flaking, bot, jira, github, cli):
    created = jira.add_issue(KEY, f"{TEXT}\nin {s.JOB}", components=named("Widgets"))
    bot.hear(created)
    merged_at = time.strftime("%FT%TZ", time.gmtime(flaking.now - 6.5 * 3600))
    jira.web_links[KEY] = [github.add_pull(REPO, 90, state="closed", merged=True, merged_at=merged_at).url]
    for number in range(20, 26):
        flaking.run(number, (30 - number) / 2, PASS)
    flaking.index()
    bot.at(time.time() + DAY)

    assert bodies(jira, KEY)[-1].startswith(r"*Can be verified.* openshift/widget\#90 merged on")
    assert "1 ready to verify" in cli("bugs", "Widgets").out


def test_another_releases_runs_do_not_speak_for_a_clone(flaking, bot, jira):
    jira.add_issue("OCPBUGS-9", TEXT)
    jira.add_issue(KEY, f"This is a clone of issue OCPBUGS-9.\n{TEXT}", versions=named("4.20"))
    bot.hear(jira.comment(KEY, "/triage can I close this?"))

    assert bodies(jira, KEY)[0].startswith("*The bot cannot tell.*")


def test_a_repository_that_turned_private_is_not_counted(flaking, bot, jira, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.private.add(REPO)
    bot.hear(jira.add_issue(KEY, TEXT))

    assert jira.writes == []


def test_a_linked_search_is_counted_in_the_jobs_that_it_finds(ci_search, bot, jira, gcs):
    job = Nightly(gcs)
    for marks in ("..x", ".x", "o.x"):
        ci_search.texts.append(Searched(job.run(marks), "build-log", ERROR, JOB, job.at))
    bot.hear(jira.add_issue(KEY, "See https://search.dptools.openshift.org/?search=spread+constraint&type=build-log"))

    assert bodies(jira, KEY)[0].startswith("*Still failing.* The linked search matches 3 of 7 runs")
