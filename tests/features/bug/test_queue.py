"""The backlog, a component's queue, and its weekly digest."""

import json
import time

import pytest

from handlers.demo.sample_view import SampleView
from handlers.demo.transcript import words_of
from tests.features.bug.scene import DAY, ERROR, Nightly, bodies, named
from tests.features.bug.test_news import ETCD

WIDGETS = {"components": named("Widgets / core")}
GROUPS = {
    "failing": ["OCPBUGS-2", "OCPBUGS-1"],
    "verify": ["OCPBUGS-3"],
    "duplicate": ["OCPBUGS-4"],
    "misfiled": ["OCPBUGS-5"],
    "gone-quiet": ["OCPBUGS-6"],
    "untraced": ["OCPBUGS-7"],
}


@pytest.fixture
def backlog(jira, gcs):
    """Seven CI bugs that nobody has told the bot of, and four that do not belong in the queue."""

    def add(number, text, **fields):
        jira.add_issue(f"OCPBUGS-{number}", text, **WIDGETS | fields)

    def job(name, marks, error, **when):
        return f"The job fails: {Nightly(gcs, job=name, **when).run(marks, error)}"

    add(1, job("one", "x..x.x", ERROR))
    add(2, job("two", "xxxxx", "error: the ledger schema has no migration for sprockets"))
    add(3, job("three", "xxxx" + "." * 9, "error: gizmo checksum mismatch in the mirror manifest"))
    jira.edit("OCPBUGS-3", at=time.time() - 5.4 * DAY, status={"name": "ON_QA"})
    add(4, f"It fails in CI:\n{{code}}\n{ERROR}\n{{code}}")
    add(5, job("five", "x", ETCD))
    add(6, job("six", "xxx" + "." * 17, "error: flange certificate bundle lacks its issuer", days_ago=21, gap=DAY))
    add(7, "The widget test is flaky.")
    add(8, job("one", "x", ERROR), summary="PLANTED", security={"name": "Embargoed"})
    add(9, "The button is blue.")
    add(10, "The gadget test is flaky.", components=named("Gadgets"))
    add(11, "The old test is flaky.", status={"name": "Closed"})


def groups(cli):
    outcome = cli("bugs", "widgets", "--json")
    assert outcome.status == 0, outcome.err
    return {finding["data"]["group"]: finding["data"]["bugs"] for finding in json.loads(outcome.out)["findings"]}


def test_the_command_line_sorts_the_queue_with_no_database(backlog, cli, sippy):
    assert groups(cli) == GROUPS
    assert list(groups(cli)) == list(GROUPS)


@pytest.mark.parametrize("jira", ["cloud", "data center"], indirect=True)
def test_the_backlog_is_learned_in_silence_and_then_followed(
    backlog, bot, jira, slack, gcs, cli, configure, database_url
):
    configure("[jira]\ncalls_per_second = 40", "backlog_bugs = 100")
    jira.calls_a_second = 50
    jira.page_size = 4
    bot.at(time.time())
    bot.at(time.time() + DAY)
    assert (jira.writes, jira.throttled) == ([], 0)

    gcs.calls.clear()
    assert groups(cli) == GROUPS
    bot.ask("bugs Widgets")
    assert gcs.calls == []
    [root] = slack.posted()
    assert words_of(root).startswith("🔴 7 open CI bugs: 2 still failing, 1 ready to verify")
    assert "PLANTED" not in json.dumps(slack.messages)

    bot.hear(jira.add_issue("OCPBUGS-20", f"Seen in CI:\n{{code}}\n{ERROR}\n{{code}}"))
    assert bodies(jira, "OCPBUGS-20")[0].startswith("*Probably a duplicate of OCPBUGS-1 ")

    jira.edit("OCPBUGS-2", at=time.time() - 5 * DAY, status={"name": "ON_QA"})
    Nightly(gcs, job="two", days_ago=4).run("." * 6)
    bot.at(time.time() + 2 * DAY)
    bot.hear({"issue": {"key": "OCPBUGS-2"}})
    assert [body.partition(" It")[0] for body in bodies(jira, "OCPBUGS-2")] == ["*Can be verified.*"]


def test_a_component_that_jira_lacks_gets_the_nearest(backlog, cli):
    assert "Did you mean Widgets / core?" in cli("bugs", "Wigdets / core").err
    assert cli("bugs", 'x") OR project = "SECRET').status == 2


def test_a_components_weekly_digest_opens_with_its_bugs(releases, bot, jira, slack, gcs, sippy, configure):
    view = SampleView(sippy, time.time())
    bot.ask("digest subscribe 5.0 component=Etcd weekly UTC")
    for number in (1, 2, 3):
        link = Nightly(gcs, job=f"j{number}").run("xxx", ERROR if number < 3 else ETCD)
        bot.hear(jira.add_issue(f"OCPBUGS-{number}", link, summary=f"Bug {number}", components=named("Etcd")))
    jira.edit("OCPBUGS-3", security={"name": "Embargoed"})
    view.generated = time.time()
    bot.ask("digest now")

    assert words_of(slack.posted()[-1]).splitlines()[1:3] == [
        "Bugs now failing: OCPBUGS-1 (Bug 1).",
        "Probably duplicate bugs: OCPBUGS-2 (Bug 2).",
    ]
    assert "OCPBUGS-3" not in json.dumps(slack.messages)
