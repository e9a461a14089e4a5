import pytest

from handlers.demo import sample_runs
from handlers.demo.sample_view import SampleView
from handlers.demo.standins.slack import BOT_TOKEN
from handlers.slack.manifest import SCOPES
from testbed.deck import DeckStandIn
from testbed.nowhere import CLOSED_PORT
from testbed.slack import APP_TOKEN


@pytest.fixture
def healthy(slack, jira, gcs, sippy, github, releases, monkeypatch):
    monkeypatch.setenv("SLACK_APP_TOKEN", APP_TOKEN)
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    slack.scopes = list(SCOPES)
    SampleView(sippy, 0)


def test_doctor_passes_a_good_set_up_and_posts_nothing(cli, healthy, slack, jira, database_url):
    outcome = cli("doctor")

    assert (outcome.status, outcome.out.count("ok  ")) == (0, 8)
    assert slack.messages + jira.writes == []


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("SLACK_BOT_TOKEN", "xoxb-wrong-secret", "Slack rejected SLACK_BOT_TOKEN (invalid_auth)"),
        ("SLACK_APP_TOKEN", "xapp-wrong-secret", "Slack rejected SLACK_APP_TOKEN"),
        ("SLACK_APP_TOKEN", BOT_TOKEN, "tokens are swapped"),
        ("JIRA_TOKEN", "wrong-secret", "Jira rejected JIRA_TOKEN"),
        ("JIRA_TOKEN", "", "JIRA_TOKEN is not set"),
        ("GITHUB_TOKEN", "wrong-secret", "FAILED GitHub"),
        ("RELEASE_CONTROLLER_URL", "http://{closed}", "The release controller is not answering"),
        ("SIPPY_URL", "http://{closed}", "Sippy is not answering"),
        ("DATABASE_URL", "postgresql://bot:wrong-secret@{closed}/bot", "Cannot open the database"),
    ],
)
def test_doctor_names_what_is_wrong(cli, healthy, monkeypatch, name, value, said):
    monkeypatch.setenv(name, value.format(closed=CLOSED_PORT))
    outcome = cli("doctor")

    assert outcome.status == 1
    assert said in outcome.out
    assert "wrong-secret" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("index", "is_down", "said"),
    [
        ('repos = ["sample-org/*"]', False, "lists 1 finished run to index."),
        ('repos = ["sample-org/*"]', True, "The bucket will be listed instead"),
        ('jobs = ["periodic-ci-one"]', True, "1 job named in full will be listed from the bucket."),
    ],
)
def test_doctor_says_where_the_index_will_find_runs(cli, healthy, gcs, configure, index, is_down, said):
    with DeckStandIn() as deck:
        configure(f"{deck.config}[index]\n{index}")
        sample_runs.put_run(gcs, 7, 1_780_000_000, {}, passed=True, deck=deck)
        deck.down = is_down
        outcome = cli("doctor")

    assert (outcome.status, said in " ".join(outcome.out.split())) == (0, True)


def test_doctor_names_a_missing_scope(cli, healthy, slack):
    slack.scopes.remove("files:write")

    assert "lacks files:write (pictures)" in cli("doctor").out


def test_a_config_file_pasted_from_a_web_page_is_read(cli, configure):
    configure('\ufeff[slack]\r\ncommand\xa0= "/why"\r')

    assert '"/why"' in cli("manifest").out


def test_a_config_file_may_be_utf16_but_not_latin1(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CI_TRIAGE_CONFIG", str(file := tmp_path / "saved.toml"))
    file.write_text('# café\n[slack]\ncommand = "/why"', "utf-16")
    assert '"/why"' in cli("manifest").out

    file.write_text('# café\n[slack]\ncommand = "/why"', "latin-1")
    assert "save it as UTF-8" in cli("manifest").err


def test_serve_says_what_is_missing(cli, monkeypatch):
    assert "ci-triage demo" in cli("serve").err
    monkeypatch.setenv("SLACK_BOT_TOKEN", BOT_TOKEN)
    outcome = cli("serve")

    assert (outcome.status, "SLACK_APP_TOKEN" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("[jira]\ndryrun = true", '"dryrun" is not a setting; write "dry_run"'),
        ('[slack]\ncommand = "why"', "slack.command"),
        ("[jira\n", "not valid TOML"),
        ('[[digests]]\nchannel = "#ci"\nview = "5.0"', "channel's id"),
        ('[[digests]]\nchannel = "C1"\nview = "5.0"\nzone = "Europe/Prauge"', "Europe/Prague"),
    ],
)
def test_a_wrong_config_file_is_refused_with_the_cause(cli, configure, toml, said):
    configure(toml)
    outcome = cli("manifest")

    assert (outcome.status, said in outcome.err) == (2, True)
