"""A hand-written bug from New to Verified, and the comments that its assignee gets."""

import time

import pytest

from tests.features.bug.scene import DAY, ERROR, HOUR, REPO, Nightly, bodies, named

KEY, DUPLICATE, CLONE = "OCPBUGS-10", "OCPBUGS-11", "OCPBUGS-12"
FIELDS = {"components": named("Widgets"), "versions": named("5.0")}


@pytest.fixture
def next_day(bot):
    return lambda: bot.at((bot.now or time.time()) + DAY)


def test_filing_a_duplicate_a_clone_a_fix_a_failed_fix_and_a_second_fix(
    releases, bot, jira, gcs, github, next_day, database_url
):
    job = Nightly(gcs)
    job.cut(releases)
    link = job.run("......xx.xx")
    bot.hear(jira.add_issue(KEY, f"The aws job keeps failing, as in {link}", summary="Nightly is red", **FIELDS))
    [filed] = bodies(jira, KEY)
    assert "spread constraint is not satisfiable" in filed.partition("\n")[0]
    assert "Still failing. 4 of 11 runs" in filed

    text = f"Seen in CI:\n{{noformat}}\n{ERROR}\n{{noformat}}"
    bot.hear(jira.add_issue(DUPLICATE, text, summary="Widgets cannot spread", **FIELDS))
    [told] = bodies(jira, DUPLICATE)
    assert told.startswith(f"*Probably a duplicate of {KEY} (New).*")

    links = [{"type": {"name": "Cloners"}, "outwardIssue": {"key": KEY}}]
    bot.hear(jira.add_issue(CLONE, "A backport.", issuelinks=links, versions=named("4.22")))
    next_day()
    assert bodies(jira, KEY) == [filed]

    job.merge(github, jira, KEY, 1)
    jira.edit(KEY, status={"name": "MODIFIED"})
    job.run("x")
    next_day()
    [merged] = bodies(jira, KEY)
    assert "is in no payload yet" in merged

    first = job.cut(releases, 1)
    job.run("x.x.xx.x")
    next_day()
    next_day()
    _, failed = bodies(jira, KEY)
    assert failed.startswith("*Failing again after the fix.*")
    assert first in failed

    jira.edit(KEY, at=job.at, status={"name": "ASSIGNED"})
    next_day()
    job.at += HOUR
    job.merge(github, jira, KEY, 2)
    jira.edit(KEY, status={"name": "MODIFIED"})
    second = job.cut(releases, 2)
    job.run("...")
    next_day()
    assert "3 clean runs since the fix, of the 5" in bodies(jira, KEY)[0]
    bot.hear(jira.comment(KEY, "/triage can I close this?"))
    assert bodies(jira, KEY)[-1].startswith("*Not yet.*")

    job.run("....")
    next_day()
    next_day()
    jira.edit(KEY, status={"name": "Verified"})
    next_day()
    main, _, _, verified = comments = bodies(jira, KEY)
    assert verified.startswith(rf"*Can be verified.* {REPO}\#2 merged on")
    assert (second in verified, "7 clean runs" in verified) == (True, True)
    assert ("Can be verified" in main, "Too early" in main) == (True, False)
    assert (len(bodies(jira, DUPLICATE)), bodies(jira, CLONE)) == (1, [])
    assert DUPLICATE not in "".join(comments)
    assert not any(words in "".join(comments).lower() for words in ("rerun", "/test ", "file a"))


def test_a_failure_that_stops_with_no_fix_goes_quiet_once(bot, jira, gcs, next_day):
    job = Nightly(gcs, days_ago=22, gap=DAY)
    bot.hear(jira.add_issue(KEY, f"The job fails: {job.run('xxx.x')}", **FIELDS))
    job.run("." * 16)
    next_day()
    next_day()

    _, quiet = bodies(jira, KEY)
    assert quiet.startswith("*Gone quiet.* It last failed on")
    assert "16 clean runs" in quiet


def test_a_fix_is_not_judged_while_another_of_its_prs_is_open(releases, bot, jira, gcs, github, next_day):
    job = Nightly(gcs)
    job.cut(releases)
    bot.hear(jira.add_issue(KEY, f"The job fails: {job.run('xxxx')}", **FIELDS))
    job.merge(github, jira, KEY, 1)
    jira.web_links[KEY].append(github.add_pull(REPO, 2).url)
    job.cut(releases, 1)
    job.run("x" * 8)
    next_day()

    [body] = bodies(jira, KEY)
    assert rf"{REPO}\#2 is still open" in body


def test_a_change_of_status_has_a_followed_bug_checked_at_once(releases, bot, jira, gcs, github):
    job = Nightly(gcs)
    job.cut(releases)
    bot.hear(jira.add_issue(KEY, text := f"The job fails: {job.run('xxxx')}", **FIELDS))
    jira.add_issue(DUPLICATE, text)
    job.merge(github, jira, KEY, 1)
    for key in (KEY, DUPLICATE):
        bot.hear(jira.edit(key, status={"name": "MODIFIED"}))

    [body] = bodies(jira, KEY)
    assert "is in no payload yet" in body
    assert bodies(jira, DUPLICATE) == []


def test_an_outage_of_github_turns_nothing(releases, bot, jira, gcs, github, next_day):
    job = Nightly(gcs)
    job.cut(releases)
    bot.hear(jira.add_issue(KEY, f"The job fails: {job.run('xxxx')}", **FIELDS))
    job.merge(github, jira, KEY, 1)
    job.cut(releases, 1)
    job.run("." * 8)
    github.down = True
    next_day()
    assert len(jira.writes) == 1

    github.down = False
    next_day()
    assert bodies(jira, KEY)[-1].startswith("*Can be verified.*")


def test_a_clone_is_named_only_for_its_own_releases_runs(bot, slack, jira, gcs):
    text = f"It fails in CI:\n{{noformat}}\n{ERROR}\n{{noformat}}"
    bot.hear(jira.add_issue(KEY, text, **FIELDS))
    note = f"This is a clone of issue {KEY}. The following is the description of the original issue:\n---\n"
    bot.hear(jira.add_issue(CLONE, note + text, summary="[release-5.1] Widgets cannot spread"))
    bot.hear(jira.add_issue(DUPLICATE, text, versions=named("4.21")))
    for job in ("aws", "nightly-5.1-aws", "nightly-5.2-aws"):
        bot.ask(Nightly(gcs, job=job).run("x"))

    said = [str(root["blocks"]) for root in slack.posted()]
    assert [[key for key in (KEY, DUPLICATE, CLONE) if key in one] for one in said] == [[KEY], [CLONE], [KEY]]
    assert jira.writes == []
