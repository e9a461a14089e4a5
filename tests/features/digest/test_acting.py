"""A digest's buttons, and what it adds from other sources."""

import json
import pickle
import time
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from bot.features.digest.messages.digest import chart_title
from bot.index.known.store import KnownIssues
from handlers.demo.sample_view import API, Regressed
from handlers.demo.transcript import outline_of, words_of
from testbed.slack_requests import CHANNEL, click, submission
from tests.features.digest.conftest import utc
from tests.features.digging import Thread
from tests.features.regression import world
from tests.features.regression.conftest import store_run
from tests.features.regression.test_suspects import AT_THE_CHECK, NEW_CHECK

__all__ = ["store_run"]

REFUSED = "fail [r.go:1]: haproxy reload was refused"


def thread(slack, root=None):
    return [reply for reply in slack.posted(CHANNEL, root or slack.posted()[-1]) if not reply.get("files")]


def test_every_cause_can_be_seen_and_none_is_posted_twice(bot, slack, view, at, cli, database_url):
    view.regressed = [Regressed(f"case {n:02}", 30 - n, utc(1) + 61 * n) for n in range(17)]
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    root = slack.posted()[-1]
    assert len(thread(slack)) == 5

    for _ in range(2):
        bot.send(click(slack, root, "Show 12 other causes"))
    bot.send(click(slack, thread(slack)[-1], "Show 2 other causes"))
    headings = [words_of(reply).splitlines()[0] for reply in thread(slack)]
    assert headings.pop(15) == "That was 15 of the 17 open causes."
    assert headings == [f"case {n:02}" for n in range(17)]

    at(utc(20, 9, month=4))
    assert "too old" in bot.privately(click(slack, root, "Show 12 other causes"))["text"]
    view.generated = time.time()
    assert "--all prints the 12 other causes" in cli("digest", "--view", "5.0").out
    assert "case 16" in cli("digest", "--view", "5.0", "--all").out


def test_a_thin_regression_is_named_once_with_its_counts(bot, slack, view, at):
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    view.regressed = [Regressed("[sig-storage] volumes resize", 3, utc(24))]
    named = "volumes resize on aws ovn: passes 92% (37 of 40), down from 99% (198 of 200)"

    assert "Nothing is open. Watching 1" in at(utc(25, 9))[0]
    assert named in words_of(thread(slack)[0])
    at(utc(26, 9))
    assert thread(slack) == []
    bot.send(click(slack, slack.posted()[-1], "Show the watched"))
    assert named in words_of(thread(slack)[0])


def test_a_muted_cause_is_left_out_until_it_changes(bot, slack, view, at, database_url):
    view.regressed = [router := Regressed("the router reloads", 12, utc(22), error=REFUSED)]
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    first = slack.posted()[-1]
    [entry] = thread(slack)
    bot.send(click(slack, entry, "Mute"))
    assert "Muted: haproxy reload was refused" in words_of(thread(slack)[-1])

    [root] = at(utc(25, 9))
    assert root.splitlines()[:-1] == ["5.0-main: no change since Tue 24 Mar. Still open: 1 regression; 1 cause muted."]
    bot.send(click(slack, thread(slack, first)[-1], "Unmute"))
    assert "No bug for 4 days: haproxy" in at(utc(26, 9))[0]

    bot.send(click(slack, entry, "Mute"))
    router.failures = 24
    assert "Worse: haproxy" in at(utc(27, 9))[0]
    assert "No bug for 6 days: haproxy" in at(utc(28, 9))[0]
    bot.ask("digest unsubscribe")
    assert "nothing to mute" in bot.privately(click(slack, entry, "Mute"))["text"]


def test_a_bug_is_filed_and_a_known_one_is_named_from_then_on(bot, slack, jira, sippy, view, at):
    view.regressed = [Regressed("the router reloads", 12, utc(22), error=REFUSED), Regressed("vague", 9, utc(10))]
    jira.add_issue("OCPBUGS-7", "The router cannot reload.")
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    entry, vague = thread(slack)
    assert words_of(vague).endswith("[Triage] [File a bug] [Mute] ")

    bot.send(click(slack, entry, "File a bug"))
    links = {span.text: span.url for line in outline_of(thread(slack)[-1]) for span in line.spans}
    form = parse_qs(urlsplit(links["open the prefilled form"]).query)
    assert form["summary"] == ["haproxy reload was refused"]
    assert all(
        part in form["description"][0] for part in ("the router reloads", "Networking / router", "/regressions/")
    )

    bot.send(opening := click(slack, entry, "Known issue"))
    bot.send(submission(slack.views[opening["trigger_id"]], bug="OCPBUGS-7"))
    del sippy.answers["/tests/outputs"]
    [root] = at(utc(25, 9))
    assert "haproxy" not in root
    bot.send(click(slack, slack.posted()[-1], "Show 2 other causes"))
    assert "Bug: OCPBUGS-7" in words_of(thread(slack)[0])


def test_a_known_issue_lasts_while_it_fails_and_its_fix_is_followed(bot, slack, jira, view, at):
    view.regressed = [router := Regressed("the router reloads", 12, utc(22), error=REFUSED)]
    jira.add_issue("OCPBUGS-7", "The router cannot reload.")
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    bot.send(opening := click(slack, thread(slack)[0], "Known issue"))
    bot.send(submission(slack.views[opening["trigger_id"]], bug="OCPBUGS-7"))
    for month in (4, 5):  # an entry lapses 30 days after its failure was last seen
        router.began = utc(2, month=month)
        assert "none without a bug" in at(utc(3, 9, month=month))[0]

    def morning_after_fix(day):
        store = KnownIssues(bot.stage.worker.runtime.database)
        store.put_bug(replace(store.bug("OCPBUGS-7"), fixed_at=utc(13, 12, month=5)), utc(day, 9, month=5))
        return at(utc(day, 9, month=5))[0]

    assert "Fix landed: haproxy" in morning_after_fix(14)
    router.began = utc(13, month=5)
    assert "Failing again after a fix: haproxy" in morning_after_fix(15)


def test_a_digest_is_made_where_the_analyses_are(bot, view, at, monkeypatch):
    """Whatever crosses to that process must pickle."""
    analyst, called = bot.stage.worker.runtime.analyst, []
    call = analyst.call

    def across(function, *arguments, **options):
        called.append(function.__name__)
        function, arguments = pickle.loads(pickle.dumps((function, arguments)))
        return pickle.loads(pickle.dumps(call(function, *arguments, **options)))

    monkeypatch.setattr(analyst, "call", across)
    view.regressed = [Regressed("the router reloads", 12, utc(22), error=REFUSED)]
    bot.ask("digest subscribe 5.0 component=networking prague weekly tue")
    assert "haproxy" in at(utc(24, 9))[0]
    assert "haproxy" in at(utc(31, 9))[0]
    assert called == ["check_scope", "make_digest", "make_digest"]


def test_a_new_cause_names_its_suspect_and_goes_out_without_one(cli, sippy, github, releases, store_run):
    sample = world.World(sippy)
    test = sample.add(world.runs(world.CLEAN + world.BROKEN))
    for run in test.runs[59:]:
        store_run(run.path, {world.TEST: run.failed and AT_THE_CHECK})
    sample.pulls[test.runs[60].payload] = [{"url": "https://github.com/openshift/origin/pull/31", "name": "tests"}]
    github.add_pull("openshift/origin", 31, merged=True, patches={"test/extended/dns/dns.go": NEW_CHECK})
    report = sippy.answers[API]
    sippy.answers |= {API: lambda call: report(call) | {"generated_at": world.stamp(time.time())}, "/tests/outputs": []}

    text = " ".join(cli("digest", "--view", "4.22").out.split())
    assert "Probably origin#31" in text
    assert "a line that it wrote" in text

    sippy.answers["/payloads/diff"] = world.json_answer({}, 503)
    text = " ".join(cli("digest", "--view", "4.22").out.split())
    assert "Open: 1 regression" in text
    assert "The search for suspect PRs could not be finished." in text


def test_a_question_under_a_digest_offers_its_causes(bot, slack, view, at):
    view.regressed = [Regressed(f"case {n}", 30 - n, utc(1) + 61 * n) for n in range(2)]
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    asked = Thread(bot, slack)

    assert asked.say("why?").splitlines()[:2] == [
        "That has 2 causes, and the bot answers about one at a time. Which?",
        "case 0 fails",
    ]
    before = len(asked.posts)
    bot.send(click(slack, asked.posts[-1], "Triage"))
    assert len(asked.posts) > before


def test_the_chart_ends_on_the_counts_in_the_text(view, cli):
    view.generated = time.time()
    view.regressed = [Regressed("clear", 30, view.generated - 86_400), Regressed("thin", 3, view.generated - 9000)]
    digest = json.loads(cli("digest", "--view", "5.0", "--json").out)

    assert (digest["open"], digest["watching"], digest["trend"][digest["date"]]) == (1, 1, 2)
    assert chart_title("5.0", digest["open"], digest["watching"]).endswith("now 1 open + 1 watched")
