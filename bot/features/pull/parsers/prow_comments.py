"""What Prow's robots write on a PR, as Markdown from the API or as text copied from the page."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from bot.features.pull.parsers.prow_commands import LONGEST_LINE

TEST_REPORT = "<!-- test report -->"

_MARKDOWN_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_VERDICT = re.compile(r"This pull request references (?:Jira Issue )?([A-Z]{2,20}-\d{1,9}), which is (valid|invalid)")
_REASON = re.compile(r"\s*(?:[-*•] )?((?:expected |release note |dependent bug \S+ is not ).*)")
_TROUBLES = re.compile(
    r"No Jira issue with key \S+ exists|The referenced Jira\(s\) \[[^\]]{1,200}\] could not be located"
    r"|Jira Issue \S+ is in a security level that is not in the allowed security levels"
    r"|An error was encountered [^\n]{1,80}? for bug [A-Z]+-\d+"
)


class FailureRow(Struct, frozen=True):
    """A row of Prow's table of failed jobs. It can be for an older commit."""

    context: str
    required: bool | None
    command: str


class BugVerdict(Struct, frozen=True):
    key: str
    valid: bool
    reasons: tuple[str, ...] = ()


def failure_rows(body: str) -> Iterator[FailureRow]:
    for line in body.splitlines():
        match [cell.strip() for cell in line.strip().strip("|").split("|")]:
            case [context, _, _, "true" | "false" | "unknown" as required, command]:
                yield FailureRow(context, {"true": True, "false": False}.get(required), command.strip("`"))


def bug_verdicts(body: str) -> Iterator[BugVerdict]:
    """The Jira lifecycle plugin's verdicts, in order."""
    lines = _own_lines(body)
    for index, line in enumerate(lines):
        for match in _VERDICT.finditer(line):
            following = filter(str.strip, lines[index + 1 : index + 40])
            reasons = [found[1] for found in takewhile(bool, map(_REASON.fullmatch, following)) if found]
            yield BugVerdict(match[1], match[2] == "valid", () if match[2] == "valid" else tuple(reasons))


def plugin_trouble(body: str) -> str | None:
    """The lifecycle plugin's words for why it could give no verdict."""
    return next((match[0] for line in _own_lines(body) if (match := _TROUBLES.search(line))), None)


def suggested_approvers(body: str) -> list[str]:
    """The people whom the approve plugin's comment proposes."""
    match = re.search(r'<!-- META=\{"approvers":\[([^\]]{0,1000})\]', body)
    return re.findall(r'"([\w-]{1,39})"', match[1]) if match else []


def retests_before_hold(body: str) -> int | None:
    """How often OpenShift's automatic retester says it tried, if this is the comment in which it gives up."""
    match = re.search(r"Revision \w{1,40} was retested (\d{1,3}) times: holding", body)
    return int(match[1]) if match else None


def _own_lines(body: str) -> list[str]:
    """A robot's reply quotes the comment that it answers, which anyone may have written."""
    lines = (line[:LONGEST_LINE] for line in body.splitlines() if not line.startswith(">"))
    return [_MARKDOWN_LINK.sub(r"\1", line).replace("`", "") for line in lines]
