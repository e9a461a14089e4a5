"""Fixtures that every test shares. pytest-socket refuses any connection that leaves the loopback address."""

import gc
import io
import json
import os
from dataclasses import dataclass, fields
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.rig import fresh_postgres
from bot.clients.sources import Sources
from bot.config.settings import Settings, load_settings
from handlers.cli.main import main
from testbed.gcs import GcsStandIn
from testbed.github import GitHubStandIn
from testbed.model import ModelStandIn
from testbed.nowhere import NOWHERE
from testbed.releases import ReleasesStandIn
from testbed.sippy import SippyStandIn

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUICK_RETRIES = "[limits]\nretry_seconds = 2\ndelivery_seconds = 10\nfirst_retry_seconds = 0.001\n"
UNPACED_JIRA = "[jira]\ncalls_per_second = 1000"


def pytest_collection_finish():
    """Spares the garbage collector the modules and the collected tests, which it would go through again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI sets NO_SKIPS, so that a missing database or tool cannot pass for success."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"NO_SKIPS is set: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def configure(request, monkeypatch, tmp_path_factory):
    """Points every service at a closed loopback port. Call it with TOML text to set the config file."""
    for field in fields(Settings):
        monkeypatch.delenv(field.name.upper(), raising=False)
    for name in ("SLACK_API_URL", "GITHUB_API_URL", "SIPPY_URL", "GCS_URL", "RELEASE_CONTROLLER_URL", "CI_SEARCH_URL"):
        monkeypatch.setenv(name, NOWHERE)
    monkeypatch.setenv("no_proxy", "*")
    folder = tmp_path_factory.mktemp("settings")
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{folder}/bot.sqlite")
    monkeypatch.setenv("CI_TRIAGE_CONFIG", str(folder / "config.toml"))

    def write(toml="", limits=""):
        if "jira" in request.fixturenames and "calls_per_second" not in toml:
            toml = toml.replace("[jira]", UNPACED_JIRA, 1) if "[jira]" in toml else f"{toml}\n{UNPACED_JIRA}"
        backlog = "" if "backlog_bugs" in limits else "backlog_bugs = 0\n"
        (folder / "config.toml").write_text(f"{toml}\n{QUICK_RETRIES}{backlog}{limits}\n")

    write()
    return write


@pytest.fixture(scope="session")
def shared():
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture
def postgres(monkeypatch):
    server = os.environ.get("TEST_POSTGRES_URL")
    if not server:
        pytest.skip("TEST_POSTGRES_URL is not set, so PostgreSQL is not tested")
    with fresh_postgres(server) as url:
        monkeypatch.setenv("DATABASE_URL", url)
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """A test that asks for this runs on both databases. The others run on SQLite."""
    return request.getfixturevalue("postgres") if request.param == "postgres" else os.environ["DATABASE_URL"]


@pytest.fixture
def gcs(monkeypatch):
    with GcsStandIn() as standin:
        monkeypatch.setenv("GCS_URL", standin.url)
        yield standin


@pytest.fixture
def sippy(monkeypatch):
    with SippyStandIn() as standin:
        monkeypatch.setenv("SIPPY_URL", standin.url)
        yield standin


@pytest.fixture
def releases(monkeypatch):
    with ReleasesStandIn() as standin:
        monkeypatch.setenv("RELEASE_CONTROLLER_URL", standin.url)
        yield standin


@pytest.fixture
def github(monkeypatch):
    with GitHubStandIn() as standin:
        monkeypatch.setenv("GITHUB_API_URL", standin.url)
        yield standin


@pytest.fixture
def model(monkeypatch):
    with ModelStandIn() as standin:
        for name, value in standin.environment.items():
            monkeypatch.setenv(name, value)
        yield standin


@pytest.fixture
def make_sources():
    """Call it once the stand-ins and the config are set."""
    return lambda **options: Sources(load_settings(os.environ), **options)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*args, stdin=""):
        raw = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def analyze(cli):
    """The JSON report of `ci-triage analyze`."""

    def run(target, *options, stdin=""):
        outcome = cli("analyze", target, "--json", *options, stdin=stdin)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return run


@pytest.fixture
def paste(analyze):
    return lambda text: analyze("-", "--offline", stdin=text)
