"""The optional TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from bot.config.digests import Subscription
from bot.config.github import GitHubPolicy
from bot.config.jira import JiraPolicy
from bot.config.limits import Limits
from bot.config.prow import ProwPolicy
from bot.config.section import Section
from bot.config.signatures import Signature
from bot.model.errors import BadRequest

CommandName = Annotated[str, msgspec.Meta(pattern=r"^/[a-z0-9_-]{1,31}$")]


class SlackPolicy(Section, frozen=True):
    """Command names are shared by all apps in a workspace, so ours may have to give way."""

    command: CommandName = "/triage"
    retest_command: CommandName = "/retest"


class Policy(Section, frozen=True):
    prow: ProwPolicy = ProwPolicy()
    slack: SlackPolicy = SlackPolicy()
    jira: JiraPolicy = JiraPolicy()
    github: GitHubPolicy = GitHubPolicy()
    limits: Limits = Limits()
    digests: tuple[Subscription, ...] = ()
    builtin_signatures: bool = True
    signatures: tuple[Signature, ...] = ()


def load_policy(path: str | None) -> Policy:
    if not path:
        return Policy()
    try:
        raw = Path(path).read_bytes()
        text = raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
        # Snippets copied from a web page bring non-breaking spaces.
        return msgspec.convert(tomllib.loads(re.sub("\r\n?", "\n", text).replace("\xa0", " ")), Policy)
    except OSError as error:
        raise BadRequest(f"Cannot read the config file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadRequest(f"The config file {path} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise BadRequest(f"The config file {path} is not valid TOML: {error}.") from error
    except msgspec.ValidationError as error:
        raise BadRequest(f"The config file {path} is wrong: {str(error).replace('$.', '')}.") from error
