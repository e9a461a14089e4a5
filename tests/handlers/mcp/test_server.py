"""The server as a real process, driven by the SDK's own client."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from testbed.gcs import GcsStandIn
from testbed.nowhere import NOWHERE
from tests.conftest import QUICK_RETRIES
from tests.features.digging import ERROR, ETCD_LOG, STACK, TEST, busy_run, in_folder
from tests.index.ci import *  # noqa: F403
from tests.runs import samples as s

SERVICES = ("SLACK_API_URL", "GITHUB_API_URL", "SIPPY_URL", "RELEASE_CONTROLLER_URL", "CI_SEARCH_URL")
LEAK = "login failed: password=hunter2hunter2 \u202e\x1b[31m"


class Agent:
    def __init__(self, portal, client, gcs, home, database):
        self.database = database
        self._portal, self._client, self.gcs, self.home = portal, client, gcs, home
        self.progress = []
        self.link = gcs.put_run(s.pull_path(), busy_run(**{"artifacts/leak.log": LEAK}))

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, name, **arguments):
        async def told(done, total, message):
            self.progress.append(message)

        self.progress.clear()
        return self._portal.call(lambda: self._client.call_tool(name, arguments, progress_callback=told))

    def ask(self, name, **arguments):
        result = self.call(name, **arguments)
        assert not result.is_error, result.content
        assert "untrusted" in result.structured_content["untrusted"]
        assert len(json.dumps(result.structured_content, ensure_ascii=False)) <= 20_000
        return result.structured_content

    def refusal(self, name, **arguments):
        result = self.call(name, **arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    home, config = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("config") / "config.toml"
    database = config.with_name("bot.sqlite")
    config.write_text(QUICK_RETRIES.replace("retry_seconds = 2", "retry_seconds = 0.1"))
    with GcsStandIn() as gcs, start_blocking_portal() as portal:
        environment = dict.fromkeys(SERVICES, NOWHERE) | {"GCS_URL": gcs.url, "no_proxy": "*"}
        environment |= {"HOME": str(home), "CI_TRIAGE_CONFIG": str(config), "DATABASE_URL": f"sqlite:///{database}"}
        command = str(Path(sys.executable).with_name("ci-triage"))
        server = StdioServerParameters(command=command, args=["mcp"], env=environment, cwd=home)
        with portal.wrap_async_context_manager(Client(server)) as client:
            yield Agent(portal, client, gcs, home, database)


def test_the_tools_only_read_and_say_what_they_return(agent):
    tools = agent.tools()

    names = [tool.name for tool in tools]
    assert names == ["triage", "grep", "check_quote", "compare", "search", "history", "regression"]
    assert all(tool.annotations.read_only_hint and "summary" in tool.output_schema["properties"] for tool in tools)


def test_triage_gives_the_stack_and_tells_its_progress(agent):
    found = agent.ask("triage", target=agent.link)

    assert found["verdict"]["category"] == "test"
    [detail] = found["details"]
    assert STACK in detail["failures"][0]["text"]
    assert detail["commands"][0].startswith("openshift-tests run-test")
    assert detail["files"]["must-gather"].endswith("must-gather.tar")
    assert any(message.startswith("So far: ") for message in agent.progress)
    assert any(reason.startswith("GitHub") for reason in found["unread"])
    assert {call.method for call in agent.gcs.calls} == {"GET"}
    assert list(agent.home.iterdir()) == []


def test_triage_takes_a_folder_or_text(agent, tmp_path):
    assert agent.ask("triage", target=str(in_folder(tmp_path, busy_run())))["failed_tests"] == [TEST]
    assert agent.ask("triage", target="pkg/a.go:4:2: undefined: New")["details"][0]["source_lines"] == ["pkg/a.go:4"]


def test_a_huge_failure_is_cut_to_fit(agent, tmp_path):
    failures = {f"{TEST} {n}": f"widget {'abcdefghij'[n % 10] * 5} is gone\n{STACK * 9}" for n in range(300)}
    found = agent.ask("triage", target=str(in_folder(tmp_path, s.failed_tests(failures))))

    assert found["shortened"]
    assert "characters left out" in found["details"][0]["failures"][0]["text"]


def test_grep(agent):
    found = agent.ask("grep", run=agent.link, pattern="peer .* refused", regex=True)

    assert [(one["file"], one["times"]) for one in found["matches"]] == [(ETCD_LOG, 30)]
    assert agent.progress[-1] == "Searched 7 of 7 files"
    [leak] = agent.ask("grep", run=agent.link, pattern="login failed")["matches"]
    assert leak["text"] == "login failed: password=[masked]"


@pytest.mark.parametrize(
    ("quote", "states"),
    [
        (ERROR, ["found"]),
        ("```\n> probe 1: Connection Refused\nkubelet: the disk … pressure\n```", ["found", "found"]),
        ('Back-off pulling image "widget"', ["found"]),
        ("login failed: password=[masked]", ["found"]),
        (ERROR.replace("refused", "reset"), ["near"]),
        ("starting probe 1: Connection Refused error: 1 fail", ["found"]),
        ("pressure … kubelet", ["near"]),
        ("starting … Refused", ["absent"]),
        (f"{ERROR}\netcd: lost the leader", ["found", "absent"]),
    ],
)
def test_check_quote(agent, quote, states):
    checked = agent.ask("check_quote", run=agent.link, quote=quote)

    assert [line["state"] for line in checked["lines"]] == states
    assert checked["found"] is (set(states) == {"found"})
    assert checked["complete"]


def test_the_quotes_of_a_pod_that_was_never_scheduled_are_found(agent):
    full = "0/6 nodes are available: 3 node(s) had untolerated taint(s), 3 Insufficient cpu."
    said = ["gate: Successfully gated", "gate: Set the supported architectures", *[f": {full}"] * 3]
    events = "\n".join(f"* 2026-07-13T05:28:46Z 1x {event}" for event in said)
    opening = "pod pending for more than 1h0m0s: pod has not been scheduled in 1h0m0.1s:"
    log = f'ERRO[2026-07-13T06:28:46Z]\n  * could not run steps: step unit failed: test "unit" failed: {opening}\n'
    link = agent.gcs.put_run(s.pull_path(9), s.failed_with(f"{log}Found 5 events for Pod unit:\n{events}\n"))

    quotes = [quote["text"] for quote in agent.ask("triage", target=link)["verdict"]["evidence"]]
    assert (quotes[0], opening in quotes[1]) == (full, True)
    assert agent.ask("check_quote", run=link, quote="\n".join(quotes))["found"]


def test_compare_history_and_regression(agent):
    agent.gcs.put_run(s.pull_path(3, -1), s.records("success", 3) | {s.E2E_JUNIT: s.suite(s.case(TEST))})

    assert "passed in the last pass on widget#3" in agent.ask("compare", run=agent.link)["summary"]
    assert agent.ask("history", job=s.JOB)["url"].endswith(s.JOB)
    assert s.finding(agent.ask("regression", target="27/3/0 83/0/0"), "regression")["data"]["p_value"] < 0.02


def test_search_reads_the_index_and_nothing_writes_to_it(agent, ci, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{agent.database}")
    for pull in (1, 2, 3):
        ci.run(pull, pull)
    ci.index()

    def rows():
        with closing(sqlite3.connect(agent.database)) as connection:
            return list(connection.iterdump())

    before = rows()
    assert s.finding(agent.ask("search", words="failed to acquire lease"), "search")["data"]["pulls"] == 3
    agent.ask("triage", target=agent.link)
    assert rows() == before


def test_a_wrong_call_is_explained_and_the_server_carries_on(agent):
    assert "There is no file or folder" in agent.refusal("triage", target="-")
    assert "There is no file or folder" in agent.refusal("triage", target="/no/such/run")
    assert "more than 40,000 characters" in agent.refusal("triage", target="word " * 10_000)
    assert "not a run's folder" in agent.refusal("grep", run=str(agent.home), pattern="a")
    assert "no words" in agent.refusal("check_quote", run=agent.link, quote="...")
    assert "has expired" in agent.refusal("compare", run=agent.link[:-1] + "9")
    assert "pattern" in agent.refusal("grep", run=agent.link)
    assert agent.tools()


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    outcome = cli("mcp")

    assert (outcome.status, outcome.out) == (2, "")
    assert "pip install '.[mcp]'" in outcome.err
