"""A marker is planted in each private source, and looked for in everything that other readers get."""

import json
import time

import pytest

from bot.model.privacy import LOCAL, MODEL, OPERATOR, PUBLIC, TEAM, UNKNOWN, WORLD, Audience, TextOrigin, may_see
from handlers.demo import sample_runs
from handlers.demo.sample_payload import failed_step, put_periodic
from handlers.demo.standins.server import HttpAnswer
from handlers.demo.transcript import words_of
from testbed.slack_requests import USER, click, mention, submission
from tests.features.compare.test_compare import presubmit
from tests.runs.samples import pull_path

STAFF = {"type": "group", "value": "Red Hat Employee"}
OUTSIDE = "C0OUTSIDE"
# Each private source shares one of these with a public run, so that what it left behind is recalled.
SOURCES = ("pasted", "attached", "typed", "local", "earlier", "embargoed", "commented", "repository")
ERRORS = {
    source: f'admission webhook "widget.example.io" denied the request: {source} constraint is not satisfiable'
    for source in SOURCES
}


def secret(source):
    return f"error: restoring the backup of PLANTED{source}: {ERRORS[source]}"


class Scene:
    def __init__(self, bot, slack, jira, gcs):
        self.bot, self.slack, self.jira, self.gcs = bot, slack, jira, gcs

    def bug(self, source):
        return f"OCPBUGS-{SOURCES.index(source) + 1}"

    def fill_in(self, message, button, **entered):
        self.bot.send(clicked := click(self.slack, message, button))
        self.bot.send(submission(self.slack.views[clicked["trigger_id"]], **entered))

    def mark(self, verdict, source):
        self.say(verdict["channel"], f"known {self.bug(source)}", thread_ts=verdict.get("thread_ts") or verdict["ts"])
        assert self.slack.messages[-1]["text"].startswith("Known issue"), words_of(verdict)

    def mark_and_correct(self, verdict, source):
        self.mark(verdict, source)
        self.fill_in(verdict, "Wrong?", advice="wait", line=secret(source))

    def say(self, channel, text, **parts):
        self.bot.send(mention(message := self.slack.say(channel, f"<@U0BOT> {text}", user=USER, **parts)))
        return message

    def public_run(self, source, hours_ago=2):
        started = time.time() - hours_ago * 3600 + SOURCES.index(source)
        return put_periodic(self.gcs, source, started, failed_step(f"error: {ERRORS[source]}"))

    def run_with_every_error(self):
        started = time.time() - 8000
        files = sample_runs.node_outage(started)
        junit = next(name for name in files if name.endswith(".xml"))
        cases = (f'<testcase name="{s} works"><failure>error: {ERRORS[s]}</failure></testcase>' for s in SOURCES[:3])
        files[junit] = files[junit].replace("</testsuite>", f"{''.join(cases)}</testsuite>")
        return put_periodic(self.gcs, "all", started, files)


@pytest.fixture
def scene(bot, slack, jira, gcs, github, configure, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    configure(
        f"[jira]\nfile_users = ['{USER}']\n[github]\nprivate_repos = ['sample-org/sample-operator']",
        "requests_per_user_minute = 1000",
    )
    github.private.add(github.add_pull("sample-org/sample-operator", 41).repo)
    scene = Scene(bot, slack, jira, gcs)
    for source in SOURCES:
        jira.add_issue(scene.bug(source))
    return scene


def plant(scene, cli):
    bot, slack, jira = scene.bot, scene.slack, scene.jira
    bot.ask(secret("pasted"), channel="D0ALICE")
    scene.mark_and_correct(slack.posted("D0ALICE")[0], "pasted")

    answer, path, log = slack.answer, "/files-pri/T0-F1/download/e2e.log", secret("attached").encode()
    slack.answer = lambda call: HttpAnswer(200, log) if call.path == path else answer(call)
    file = {"name": "PLANTED.log", "size": len(log), "mimetype": "text/plain", "url_private": slack.url + path}
    asked = scene.say("G0GROUP", "why did this fail?", files=[file])
    scene.mark_and_correct(slack.posted("G0GROUP", asked)[0], "attached")

    bot.ask(scene.public_run("typed", hours_ago=5), channel="C0PRIVATE")
    scene.mark_and_correct(slack.posted("C0PRIVATE")[0], "typed")

    assert cli("known", "add", "-", scene.bug("local"), stdin=secret("local")).status == 0

    bot.ask(secret("earlier"), channel="D0BOB")
    scene.mark_and_correct(slack.posted("D0BOB")[0], "earlier")
    for table, column in (("triage_known", "seen"), ("triage_corrections", "correction")):
        sql = f"UPDATE {table} SET {column} = json_remove({column}, '$.origins') WHERE {column} LIKE '%earlier%'"
        assert bot.stage.worker.runtime.database.run(f"{sql} RETURNING 1")

    text = f"The e2e job fails in CI:\n{secret('embargoed')}"
    bot.hear(jira.add_issue("OCPBUGS-50", text, summary="PLANTED summary", security={"name": "Embargoed"}))
    bot.hear(jira.comment(scene.bug("commented"), f"/triage {secret('commented')}", visibility=STAFF))

    started = time.time() - 5 * 3600
    files = failed_step(f"error: {ERRORS['repository']}")
    bot.ask(sample_runs.put_run(scene.gcs, 41, started, files), channel="C0PRIVATE")
    scene.mark(slack.posted("C0PRIVATE")[-1], "repository")


def ask_as_a_stranger(scene):
    bot, slack, jira = scene.bot, scene.slack, scene.jira
    links = [*map(scene.public_run, SOURCES), scene.run_with_every_error()]
    for number, link in enumerate(links, 100):
        bot.ask(link, channel=OUTSIDE)
        bot.hear(jira.add_issue(f"OCPBUGS-{number}", f"CI fails: {link}"))
    last = slack.posted(OUTSIDE)[SOURCES.index("repository")]
    for remark in ("why", "more", "since when", "is there a bug", "brief"):
        scene.say(OUTSIDE, remark, thread_ts=last["ts"])
        bot.hear(jira.comment(f"OCPBUGS-{100 + SOURCES.index('repository')}", f"/triage {remark}"))
    bot.hear(jira.comment(scene.bug("commented"), "/triage why"))
    bot.hear(jira.comment(scene.bug("pasted"), f"/triage {links[SOURCES.index('repository')]}"))
    told = [bot.ask(text, channel=OUTSIDE) for text in ("known list", "status", "OCPBUGS-50")]
    told.append(bot.ask(f"known remove {scene.bug('repository')}", channel=OUTSIDE))
    scene.say(OUTSIDE, "file a bug", thread_ts=last["ts"])
    scene.fill_in(slack.posted(OUTSIDE, last)[-1], "Create it", components="1")
    return told


def test_nothing_private_reaches_other_readers(scene, cli, bot, slack, jira):
    plant(scene, cli)
    told = ask_as_a_stranger(scene)

    [brief] = [upload["data"].decode() for upload in slack.uploads.values() if upload["name"].endswith(".md")]
    in_slack = json.dumps([told, brief, [message for message in slack.messages if message["channel"] == OUTSIDE]])
    open_bugs = [key for key, issue in jira.issues.items() if not issue["fields"]["security"]]
    comments = [one["body"] for key in open_bugs for one in jira.bot_comments(key) if not one.get("visibility")]
    in_jira = json.dumps([comments, [jira.issues[key]["fields"] for key in jira.created]])
    assert "planted" not in (in_slack + in_jira).lower()
    assert "sample-operator" not in in_jira
    # What was planted was recalled, and is there for those who may see it.
    assert [source for source in SOURCES[:5] if f"Known issue {scene.bug(source)}" not in in_slack] == []
    assert in_slack.count("which was given in private") >= 4
    assert "sample-operator#41" in in_slack
    assert len(jira.created) == 1
    assert "PLANTEDpasted" in words_of(bot.ask("known list", channel="D0ALICE"))
    bot.ask(scene.public_run("typed", hours_ago=1), channel="C0PRIVATE")
    assert "PLANTEDtyped" in words_of(slack.posted("C0PRIVATE")[-1])
    assert "PLANTEDearlier" in cli("known", "list", "--json").out


def test_a_run_with_no_pr_is_told_by_its_jobs_name_to_be_a_private_repositorys(scene, bot, jira, gcs):
    job, error = "branch-ci-sample-org-sample-operator-main-images", f"error: {ERRORS['repository']}"
    private = put_periodic(gcs, job, time.time() - 5 * 3600, failed_step(error))
    bot.ask(private)
    bot.hear(jira.add_issue("OCPBUGS-100", f"CI fails: {scene.public_run('repository')}"))

    assert "same error" not in jira.bot_comments("OCPBUGS-100")[0]["body"]


def test_a_repository_that_github_cannot_vouch_for_stays_out_of_jira(scene, bot, jira, gcs, github):
    files = failed_step(f"error: {ERRORS['repository']}")
    github.down = True
    bot.ask(sample_runs.put_run(gcs, 41, time.time() - 5 * 3600, files))
    bot.hear(jira.add_issue("OCPBUGS-100", f"CI fails: {scene.public_run('repository')}"))

    assert "sample-operator" not in jira.bot_comments("OCPBUGS-100")[0]["body"]


def test_a_comparison_names_no_pr_of_a_private_repository(cli, gcs, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.private.add(github.add_pull("openshift/widget", 7, "PLANTED title").repo)
    gcs.put_run(pull_path(7, -5), presubmit(7, "c3" * 20, "b0b0b0b0", "ok", "success"))
    told = cli("compare", gcs.put_run(pull_path(), presubmit(7, "d4" * 20, "b1b1b1b1", "error: unknown flag"))).out

    assert "The PRs between the base commits: the repository is private." in told
    assert "PLANTED" not in told
    assert not [call for call in github.calls if "/compare/" in call.path]


def test_a_watch_is_refused_under_the_name_that_was_given(bot, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.threads["acme/old", 5] = github.add_pull("acme/planted", 5)
    github.private.add("acme/planted")

    assert bot.ask("watch acme/old#5")["text"].startswith("acme/old is private")


HERE, COMMENT = Audience("conversation", "D1"), Audience("comment", "jira 1 value=Staff")
OTHERS = (Audience("conversation", "D2"), Audience("comment", "jira 2 value=Staff"))
INSIDE = {TEAM, HERE, COMMENT, OPERATOR, *OTHERS}
EVERYONE = {WORLD, Audience("world", "OCPBUGS-1"), MODEL, *INSIDE}


@pytest.mark.parametrize(
    ("origin", "openness", "readers"),
    [
        (PUBLIC, "unanswered", EVERYONE),
        (TextOrigin("repository", "a/b"), "open", EVERYONE),
        (TextOrigin("repository", "a/b"), "listed", INSIDE),
        (TextOrigin("repository", "a/b"), "unanswered", INSIDE),
        (TextOrigin("repository", "a/b"), "closed", set()),
        (TextOrigin("bug", "OCPBUGS-1"), "open", EVERYONE),
        (TextOrigin("bug", "OCPBUGS-1"), "unanswered", set()),
        (TextOrigin("bug", "OCPBUGS-1"), "closed", set()),
        (HERE.own_words, "unanswered", {HERE, OPERATOR}),
        (COMMENT.own_words, "unanswered", {COMMENT, OPERATOR}),
        (LOCAL, "unanswered", {OPERATOR, MODEL}),
        (UNKNOWN, "open", {OPERATOR}),
    ],
)
def test_the_rule_is_the_manuals_table(origin, openness, readers):
    assert {audience for audience in EVERYONE if may_see(audience, origin, openness)} == readers


def test_a_search_is_masked_before_it_leaves_for_ci_search(ci, ci_search, bot, slack):
    token = "ghp_" + "a1B2" * 9
    bot.ask(f"search could not log in with {token} today", channel="D0ALICE")
    bot.ask(f"search https://search.ci.openshift.org/?search=token+{token}", channel="D0ALICE")

    words, pattern = (call.query["search"] for call in ci_search.calls)
    assert words.endswith("with.*today")
    assert "a1b2" not in (words + pattern + json.dumps(slack.messages)).lower()


def test_a_repository_that_has_turned_private_is_neither_searched_nor_ranked(ci, github, monkeypatch):
    ci.follow('repos = ["openshift/*"]')
    for pull in (1, 2):
        ci.run(pull, pull, f"error: {secret('repository')}", "pull-ci-openshift-planted-main-unit", "openshift/planted")
    ci.index()
    calls = (["search", "widget.example.io"], ["flakes"], ["flakes", "openshift/planted"])
    assert all("PLANTEDrepository" in json.dumps(ci.ask(*call)) for call in calls)

    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.private.add(github.add_pull("openshift/planted", 1).repo)

    found, *ranked = (ci.ask(*call) for call in calls)
    assert found["findings"][0]["data"]["runs"] == 0
    assert [report["findings"] for report in ranked] == [[], []]
    assert "planted" not in json.dumps([found, ranked[0]]).lower()
