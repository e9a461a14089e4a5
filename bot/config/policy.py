"""The optional TOML file."""

import logging
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from bot.config.digests import Subscription
from bot.config.github import GitHubPolicy
from bot.config.index import IndexPolicy
from bot.config.jira import JiraPolicy
from bot.config.limits import Limits
from bot.config.model import ModelPolicy
from bot.config.prow import Prows
from bot.config.prow_tables import ProwEntry, ProwTable, installations, mistakes_in
from bot.config.section import Section
from bot.config.signatures import Signature
from bot.model.errors import BadRequest
from bot.text.cleaning import decode

log = logging.getLogger(__name__)

CommandName = Annotated[str, msgspec.Meta(pattern=r"^/[a-z0-9_-]{1,31}$")]


class SlackPolicy(Section, frozen=True):
    """Command names are shared by all apps in a workspace, so ours may have to give way."""

    command: CommandName = "/triage"
    retest_command: CommandName = "/retest"


class Policy(Section, frozen=True, dict=True):
    prow_table: ProwTable = msgspec.field(default=ProwTable(), name="prow")
    prow_entries: tuple[ProwEntry, ...] = msgspec.field(default=(), name="prows")
    slack: SlackPolicy = SlackPolicy()
    jira: JiraPolicy = JiraPolicy()
    github: GitHubPolicy = GitHubPolicy()
    index: IndexPolicy = IndexPolicy()
    limits: Limits = Limits()
    model: ModelPolicy = ModelPolicy()
    digests: tuple[Subscription, ...] = ()
    builtin_signatures: bool = True
    signatures: tuple[Signature, ...] = ()

    @cached_property
    def prows(self) -> Prows:
        return installations(self.prow_table, self.prow_entries)

    @property
    def uses_sippy(self) -> bool:
        """Whether Sippy is asked at all. `[prow]` has no key for a service, so only `[[prows]]` can drop one."""
        return not self.prow_entries or any(prow.sippy for prow in self.prows.prows)

    @property
    def uses_release_controller(self) -> bool:
        return not self.prow_entries or any(prow.release_controller for prow in self.prows.prows)


def load_policy(path: str | None) -> Policy:
    if not path:
        return Policy()
    content = _read(path)
    try:
        policy = msgspec.convert(content, Policy)
    except msgspec.ValidationError as error:
        from bot.config.mistakes import explained

        raise BadRequest(f"The config file {path} is wrong: {explained(error, content, Policy)}.") from error
    if mistake := next(mistakes_in(policy.prow_table, policy.prow_entries), None):
        raise BadRequest(f"The config file {path} is wrong: {mistake}.")
    for number, signature in enumerate(policy.signatures):
        entry = f'signatures[{number}] ("{signature.name}")'
        if mistake := signature.mistake():
            raise BadRequest(f"The config file {path} is wrong: in {entry}, {mistake}.")
        if warning := signature.warning():
            log.warning("Warning: in %s of the config file %s, %s.", entry, path, warning)
    return policy


def _read(path: str) -> dict[str, Any]:
    try:
        text = decode(Path(path).read_bytes(), errors="strict")
        # Snippets copied from a web page bring non-breaking spaces.
        return tomllib.loads(re.sub("\r\n?", "\n", text).replace("\xa0", " "))
    except OSError as error:
        raise BadRequest(f"Cannot read the config file {path}: {error.strerror}; check CI_TRIAGE_CONFIG.") from error
    except UnicodeDecodeError as error:
        raise BadRequest(f"The config file {path} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        remedy = "put a pattern in 'single quotes'" if "\\" in str(error) else "correct it there"
        raise BadRequest(f"The config file {path} is not valid TOML: {error}; {remedy}.") from error
