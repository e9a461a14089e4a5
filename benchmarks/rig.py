"""Real `ci-triage serve` processes with stand-ins around them, for the benchmarks and the process tests."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import psycopg
import requests
from sqlalchemy import make_url

from bot.engine.inbox import Inbox
from bot.store.database import Database
from handlers.demo.standins.jira import signed_webhook
from testbed.gcs import GcsStandIn
from testbed.github import GitHubStandIn
from testbed.jira import JiraStandIn
from testbed.nowhere import NOWHERE
from testbed.sippy import SippyStandIn
from testbed.slack import SlackStandIn
from testbed.slack_requests import signed

PROGRAM = str(Path(sys.executable).with_name("ci-triage"))


def wait_until(condition: Callable[[], object], seconds: float = 120, step: float = 0.05) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(step)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_ready(url: str) -> bool:
    with suppress(requests.RequestException):
        return requests.get(f"{url}/readyz", timeout=5).ok
    return False


@contextmanager
def fresh_postgres(server: str) -> Iterator[str]:
    """The address of a new, empty database on a server that was set up for testing."""
    name = f"triage_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Process:
    def __init__(self, role: str, environment: Mapping[str, str], log: Path) -> None:
        self.log = log
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._command = [PROGRAM, "serve", "--role", role, "--port", str(port)]
        self._environment = environment
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(self._command, env=self._environment, stderr=log, start_new_session=True)

    def wait_ready(self) -> Self:
        wait_until(lambda: self.popen.poll() is not None or is_ready(self.url))
        if self.popen.returncode is not None:
            raise RuntimeError(self.log.read_text())
        return self

    def pids(self) -> list[int]:
        """Its own, and those of the processes below it."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                found += [pid] if os.getpgid(pid := int(folder.name)) == self.popen.pid else []
        return found

    def memory(self, file: str, field: str) -> list[int]:
        """In bytes, for each of `pids`, from a file of theirs under /proc."""
        lines = []
        for pid in self.pids():
            with suppress(OSError):
                lines += Path(f"/proc/{pid}/{file}").read_text().splitlines()
        return [int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{field}:")]

    def kill(self) -> None:
        """`kill -9` for the process and its worker."""
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


class Rig:
    """`config` is the TOML file's text. Without `database_url`, the bot gets a SQLite file."""

    def __init__(self, config: str = "", database_url: str | None = None, gcs: GcsStandIn | None = None) -> None:
        self._stack = stack = ExitStack()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.slack, self.jira = stack.enter_context(SlackStandIn()), stack.enter_context(JiraStandIn())
        self.gcs, self.sippy = stack.enter_context(gcs or GcsStandIn()), stack.enter_context(SippyStandIn())
        self.github = stack.enter_context(GitHubStandIn())
        self.standins = self.slack, self.jira, self.gcs, self.sippy, self.github
        (self.folder / "config.toml").write_text(config)
        self.environment = {
            **self.slack.environment,
            **self.jira.environment,
            "GCS_URL": self.gcs.url,
            "SIPPY_URL": self.sippy.url,
            "RELEASE_CONTROLLER_URL": NOWHERE,
            "CI_SEARCH_URL": NOWHERE,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_TOKEN": self.github.token,
            "DATABASE_URL": database_url or f"sqlite:///{self.folder}/bot.sqlite",
            "CI_TRIAGE_CONFIG": str(self.folder / "config.toml"),
            "TMPDIR": str(self.folder),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),  # so that the processes run the same code as we do
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def serve(self, role: str = "all") -> Process:
        process = Process(role, self.environment, self.folder / f"{role}-{uuid.uuid4().hex[:6]}.log")
        self._stack.callback(process.kill)
        return process

    @cached_property
    def inbox(self) -> Inbox:
        inbox = Inbox(Database(self.environment["DATABASE_URL"]))
        self._stack.callback(inbox.close)
        return inbox

    def unfinished(self) -> int:
        return len(self.inbox.client.list_queued_workflows(load_input=False, load_output=False))

    def settle(self, seconds: float = 600) -> None:
        wait_until(lambda: not self.unfinished(), seconds, step=0.25)


def send(url: str, payload: dict[str, Any]) -> requests.Response:
    """Signs a Slack request or a Jira webhook, and sends it."""
    route, sign = ("/jira/webhook", signed_webhook) if "webhookEvent" in payload else ("/slack/events", signed)
    body, headers = sign(payload)
    return requests.post(url + route, data=body, headers=headers, timeout=30)
