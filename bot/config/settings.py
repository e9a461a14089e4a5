"""Credentials and addresses, each read from the environment variable of the same name in upper case."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any
from urllib.parse import urlsplit

from bot.config.connections import DEFAULT_CONNECTIONS, FEWEST_CONNECTIONS, MOST_CONNECTIONS
from bot.config.policy import Policy, load_policy
from bot.model.errors import BadRequest


@dataclass(frozen=True, repr=False)  # no repr: a traceback must not print tokens
class Settings:
    slack_bot_token: str = ""
    slack_app_token: str = ""
    slack_signing_secret: str = ""
    jira_url: str = ""
    jira_browse_url: str = ""
    jira_email: str = ""
    jira_token: str = ""
    jira_webhook_secret: str = ""
    jira_automation_token: str = ""
    github_token: str = ""
    model_url: str = ""
    model_name: str = ""
    model_token: str = ""
    database_url: str = "sqlite:///ci-triage.sqlite"
    database_connections: int = DEFAULT_CONNECTIONS
    slack_api_url: str = "https://slack.com/api"
    github_api_url: str = "https://api.github.com"
    sippy_url: str = "https://sippy.dptools.openshift.org"
    gcs_url: str = "https://storage.googleapis.com"
    release_controller_url: str = ""  # if empty, each architecture's public controller
    ci_search_url: str = ""  # if empty, each installation's own
    policy: Policy = field(default_factory=Policy)

    @property
    def secrets(self) -> list[str]:
        names = [f.name for f in fields(self) if f.name.endswith(("_token", "_secret"))]
        return [value for name in names if (value := getattr(self, name))]


def load_settings(environ: Mapping[str, str]) -> Settings:
    # Secrets mounted from files and pasted values often end in a newline.
    given = {f.name: environ.get(f.name.upper(), "").strip() for f in fields(Settings) if f.name != "policy"}
    values: dict[str, Any] = {name: _checked(name, value) for name, value in given.items() if value}
    if ("model_url" in values) != ("model_name" in values):
        raise BadRequest("The second reader needs both MODEL_URL and MODEL_NAME; set the other, or neither.")
    return Settings(**values, policy=load_policy(environ.get("CI_TRIAGE_CONFIG", "").strip()))


def _checked(name: str, value: str) -> str | int:
    if name == "database_connections":
        if not (value.isdecimal() and len(value) < 10 and FEWEST_CONNECTIONS <= int(value) <= MOST_CONNECTIONS):
            raise BadRequest(
                f"DATABASE_CONNECTIONS must be a whole number from {FEWEST_CONNECTIONS} to {MOST_CONNECTIONS}."
            )
        return int(value)
    if name == "database_url":
        if not value.startswith(("sqlite:///", "postgres://", "postgresql://", "postgresql+psycopg://")):
            raise BadRequest("DATABASE_URL must start with postgresql:// or sqlite:///.")
        return value
    if not name.endswith("_url"):
        return value
    try:
        parts = urlsplit(value)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadRequest(f"{name.upper()} must be an address that starts with https:// or http://.")
    return value.rstrip("/")
