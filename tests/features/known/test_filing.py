"""Offering a bug report, and creating it."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.engine.slack_origin import SlackOrigin
from bot.features.known.orders import file_bug, mark_known
from bot.index.known.matching import release_in
from bot.index.known.records import SeenFailure
from bot.model.evidence import Link
from bot.model.failure import Failure
from bot.model.privacy import PUBLIC
from handlers.demo.standins.jira import jira_error
from handlers.demo.standins.slack_requests import CHANNEL, USER
from handlers.demo.transcript import outline_of, words_of
from testbed.jira import form_field
from testbed.slack_requests import click, submission
from tests.features.known.samples import BUG, ERROR

TEST = '[sig-network][Jira:"Networking / router"] routes should spread'
MAY_CREATE = f"[jira]\nindex_seconds = 2\nfile_users = ['{USER}', 'U0SECOND']"


@pytest.fixture
def offer(bot, slack, verdict):
    def click_file(text):
        root = verdict(text)
        private = bot.privately(click(slack, root, "File a bug"))
        return private or slack.posted(CHANNEL, root)[-1]

    return click_file


@pytest.fixture
def ordered(bot, slack):
    """Submits an order as another feature's button would."""

    def submit(make):
        order = make(SlackOrigin(CHANNEL, USER, time.time()))
        bot.stage.inbox.submit(order.work, f"order-{time.time()}", order.details)
        bot.stage.settle()
        return slack.posted(CHANNEL)[-1]

    return submit


@pytest.fixture
def opened(bot, slack):
    """Clicks "Create it", and gives the click and the form that it opens."""

    def click_create(message, user=USER):
        bot.send(clicked := click(slack, message, "Create it", user))
        return clicked, slack.views[clicked["trigger_id"]]

    return click_create


def defaults(view):
    elements = {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}
    return {
        name: one["initial_option"]["text"]["text"] if "initial_option" in one else one.get("initial_value")
        for name, one in elements.items()
    }


def prefilled(message):
    [url] = [span.url for line in outline_of(message) for span in line.spans if "prefilled" in span.text]
    return {name: value for name, [value] in parse_qs(urlsplit(url).query).items()}


def test_by_default_a_whole_report_is_offered_as_a_link(jira, failed_run, verdict, offer):
    first, second = failed_run(1, hours_ago=50), failed_run(2)
    verdict(first)
    message = offer(second)
    form = prefilled(message)

    assert "found no open bug" in words_of(message)
    assert "Create it" not in words_of(message)
    assert "replica spread is invalid" in form["summary"]
    for text in (words_of(message), form["description"]):
        assert ERROR in text
        assert "At least 2 runs of 1 job on 2 PRs failed this way, from" in text
    assert all(link.rpartition("/")[2] in form["description"] for link in (first, second))
    assert not jira.writes


@pytest.mark.parametrize("jira", ["cloud", "server"], indirect=True)
def test_existing_public_bugs_come_first_and_one_click_ties_the_failure(bot, slack, jira, sippy, ordered, verdict):
    jira.add_issue(BUG, f"We see {ERROR}")
    jira.add_issue("OCPBUGS-42", ERROR, security={"name": "Restricted"})
    jira.add_issue("OCPBUGS-43", "The replica count is invalid.\nIt does not spread.")
    jira.add_issue("OCPBUGS-44", TEST)
    sippy.answers["/tests/bugs"] = [{"key": key, "status": "New"} for key in ("OCPBUGS-42", "OCPBUGS-44")]

    message = ordered(lambda origin: file_bug(SeenFailure(Failure(ERROR, (TEST,)), "No spread"), origin))
    bot.send(click(slack, message, f"It is {BUG}"))

    assert [f"OCPBUGS-{number}" in words_of(message) for number in (41, 42, 43, 44)] == [True, False, False, True]
    assert "Component: Networking / router" in words_of(message)
    assert f"Known issue {BUG}" in words_of(verdict(ERROR))


def test_a_filed_failure_is_not_offered_again(jira, ordered):
    jira.add_issue(BUG)
    seen = SeenFailure(Failure(ERROR), "No spread")
    ordered(lambda origin: mark_known(seen, BUG, origin))
    assert ordered(lambda origin: file_bug(seen, origin))["text"].startswith(f"It is already filed as {BUG} (New)")


def test_a_search_that_failed_is_not_shown_as_finding_nothing(offer):
    words = words_of(offer(ERROR))
    assert "Jira could not be searched" in words
    assert "found no open bug" not in words


def test_two_people_and_a_lost_answer_make_one_bug(
    database_url, bot, slack, jira, configure, failed_run, offer, opened, verdict
):
    configure(MAY_CREATE)
    offers = [offer(failed_run(number)) for number in (1, 2)]
    assert "not on the bot's list" in bot.privately(click(slack, offers[0], "Create it", "U0STRANGER"))["text"]
    views = {user: opened(message, user)[1] for message, user in zip(offers, (USER, "U0SECOND"), strict=True)}
    bot.stop()
    jira.index_lag = 1
    jira.fail("POST", 429, "drop")

    for user, view in views.items():
        assert bot.stage.slack(submission(view, user, versions="3", components="2")).status_code == 200
    bot.stage.settle()
    bot.stop()
    again = bot.privately(click(slack, offers[0], "Create it"))

    [key] = jira.created
    assert ERROR in jira.issues[key]["fields"]["description"]
    assert sum(message["text"].startswith(f"Filed {key}") for message in slack.messages) == 1
    assert f"already filed as {key}" in again["text"]
    assert f"Known issue {key} (New)" in words_of(verdict(failed_run(3)))


@pytest.mark.parametrize("jira", ["cloud", "server"], indirect=True)
def test_a_presubmit_on_main_is_filed_with_what_jira_requires(bot, jira, sippy, configure, failed_run, offer, opened):
    configure(MAY_CREATE)
    sippy.answers["/releases"] = {"releases": ["5.0", "4.21"], "dates": {"4.21": {"ga": "2026-02-03T00:00:00Z"}}}
    components = [f"Team {number:03}" for number in range(250)]
    jira.page_size = 3
    jira.form[-1] = form_field("components", "Components", "component", components, is_list=True)
    jira.form.append(form_field("customfield_1", "Severity", "option", ["Low", "Critical"]))
    jira.form.append(form_field("environment", "Environment", "string"))

    _, view = opened(offer(failed_run(1)))
    bot.send(submission(view, components="250", customfield_1="2", environment="CI"))

    assert defaults(view) == {"versions": "5.0", "components": None, "customfield_1": None, "environment": None}
    assert not any(block.get("optional") for block in view["blocks"])
    [fields] = (jira.issues[key]["fields"] for key in jira.created)
    assert [fields[name][0]["name"] for name in ("versions", "components")] == ["5.0", "Team 249"]
    assert (fields["customfield_1"]["value"], fields["environment"]) == ("Critical", "CI")


def public(release):
    links = (Link("run", "https://example.com/1"),)
    return SeenFailure(Failure(ERROR, (TEST,)), "No\nspread " * 99, links, release=release, origins=(PUBLIC,))


@pytest.mark.parametrize(("release", "version"), [("4.20", "4.20.z"), ("4.9", None), ("", None)])
def test_the_form_starts_with_what_jira_has_of_the_failure(jira, configure, ordered, opened, release, version):
    configure(MAY_CREATE)
    _, view = opened(ordered(lambda origin: file_bug(public(release), origin)))
    assert defaults(view) == {"versions": version, "components": "Networking / router"}


def test_without_jiras_list_the_fields_are_typed_and_a_refusal_names_them(bot, slack, jira, configure, ordered, opened):
    configure(MAY_CREATE)
    route = jira._route
    jira._route = lambda call, path: jira_error(404, "No") if "createmeta" in path else route(call, path)
    message = ordered(lambda origin: file_bug(public("4.9"), origin))

    clicked, view = opened(message)
    bot.send(submission(view))
    bot.send(submission(opened(message)[1], versions="4.21"))

    [refused] = slack.responses[clicked["trigger_id"]]
    assert "The bug was not created. Jira refused it (HTTP 400, over the fields versions)" in refused["text"]
    [fields] = (jira.issues[key]["fields"] for key in jira.created)
    assert [fields[name][0]["name"] for name in ("versions", "components")] == ["4.21", "Networking / router"]


def test_a_required_field_that_slack_cannot_fill_leaves_the_link(jira, configure, ordered):
    configure(MAY_CREATE)
    jira.form.append(form_field("customfield_2", "QA Contact", "user"))
    words = words_of(ordered(lambda origin: file_bug(public("4.21"), origin)))

    assert ("Jira requires QA Contact" in words, "[Create it]" in words) == (True, False)


@pytest.mark.parametrize(
    ("name", "release"),
    [
        ("pull-ci-openshift-oadp-operator-oadp-1.5-images", ""),
        ("pull-ci-openshift-oadp-operator-oadp-1.5-4.19-e2e-test-aws", "4.19"),
        ("pull-ci-openshift-cluster-logging-operator-release-6.2-unit", ""),
        ("periodic-ci-openshift-logging-release-5.9-ocp-4.16-e2e", "4.16"),
        ("pull-ci-openshift-os-master-rhel-9.6-build", ""),
        ("pull-ci-acme-widget-widget-5.2-unit", ""),
        ("pull-kubevirt-e2e-k8s-1.30-sig-compute", ""),
        ("periodic-ci-openshift-release-main-ci-5.0-upgrade-from-stable-4.22-e2e-aws", "5.0"),
        ("periodic-ci-quay-quay-tests-master-ocp4.19-quay-api", "4.19"),
        ("pull-ci-openshift-origin-release-4.9-e2e 4.10.0-0.nightly-2022-01-01-000000", "4.10"),
        ("openshift-5.0", "5.0"),
        ("5.1.z", "5.1"),
    ],
)
def test_only_openshifts_version_is_taken_from_a_name(name, release):
    assert release_in(name) == release


def test_github_decides_whether_a_repository_is_private(jira, github, configure, monkeypatch, failed_run, offer):
    configure(MAY_CREATE)
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.private.add(github.add_pull("sample-org/sample-operator", 1).repo)
    assert "private repository" in offer(failed_run(1))["text"]


def test_nothing_from_a_private_repository_reaches_jira(jira, configure, failed_run, offer):
    configure(f"{MAY_CREATE}\n[github]\nprivate_repos = ['Sample-Org/sample-operator']")
    assert "private repository" in offer(failed_run(1))["text"]
    assert not jira.calls

    pasted = words_of(offer(ERROR))
    assert "Create it" not in pasted
    assert "Seen in" not in pasted


def test_a_long_hostile_error_stays_text_and_its_link_still_opens(jira, ordered):
    error = 'widget "spread" OR project = SECRET \\ {noformat} [~admin] <!channel> ' + "é[]" * 300
    seen = SeenFailure(Failure(error, tuple(f"{TEST} {'[x]' * 99} {n}" for n in range(5))), error)
    message = ordered(lambda origin: file_bug(seen, origin))

    assert prefilled(message)["summary"].startswith('widget "spread"')
    assert "paste the rest" in words_of(message)
    assert "could not be searched" not in words_of(message)
    assert "<!channel>" not in message["text"]
