"""Commands that someone typed and Prow ignored, often without a word. Only those that still matter are reported."""

from collections.abc import Iterator

from bot.features.pull.analysis.facts import Facts, link_to
from bot.features.pull.analysis.labels import HOLD, JIRA_LABELS
from bot.features.pull.parsers.prow_commands import RERUNS, Command, slips_in
from bot.formats.github import Comment
from bot.model.evidence import quote
from bot.model.report import Finding

MOST_SLIPS = 3

_CANCELLED_BY = {"lgtm": "lgtm-cancel", "approve": "approve-cancel", "hold-cancel": "hold", "label": "remove-label"}


def ineffective_commands(facts: Facts) -> list[Finding]:
    """The latest attempt at each thing that is still wanted."""
    latest: dict[str, Finding] = {}
    for post, typed, meant, why in sorted(_attempts(facts), key=lambda attempt: attempt[0].at):
        if _still_wanted(meant, post, facts) and not _overtaken(meant, post, facts):
            evidence = (quote(typed, "comment", post.html_url or None),) if typed else ()
            data = {"command": meant.name, "by": post.author}
            links = () if evidence else link_to(post)
            latest[_aim(meant)] = Finding("ineffective-command", why, evidence, data, links=links)
    return list(latest.values())[-MOST_SLIPS:]


def _attempts(facts: Facts) -> Iterator[tuple[Comment, str, Command, str]]:
    for post in facts.posts:
        for slip in () if post.author in facts.bots else slips_in(post.text):
            yield post, slip.typed, slip.meant, f"A command from {post.author} had no effect, because {slip.why}."
    for post, command in facts.commands:
        if post.author not in facts.bots and (why := _refusal(command, post, facts)):
            yield post, "", command, why


def _refusal(command: Command, post: Comment, facts: Facts) -> str | None:
    """Why a well-formed command may have left no label behind."""
    edited = post.updated_at > post.created_at
    if command.name == "lgtm" and post.author == facts.pull.author:
        return f"The /lgtm from {post.author} had no effect, because an author cannot give it."
    if command.name == "lgtm":
        return f"The /lgtm from {post.author} no longer counts: a push removes it, and only collaborators can give it."
    if command.name == "label":
        cause = "Prow ignores a command that is edited in" if edited else "only listed people may set some labels"
        return f"The /label command from {post.author} did not leave its label: {cause}."
    if command.name == "hold-cancel" and edited:
        return f"The /hold cancel from {post.author} is in an edited comment, and Prow ignores edits."
    return None


def _still_wanted(meant: Command, post: Comment, facts: Facts) -> bool:
    if meant.name in RERUNS:
        return any(status.failed and status.updated_at < post.at for status in facts.statuses)
    if meant.name == "hold-cancel":
        return HOLD in facts.blocking_labels
    if meant.name == "ok-to-test":
        return "needs-ok-to-test" in facts.pull.labels
    if meant.name == "jira-refresh":
        return any(label in JIRA_LABELS for label in (*facts.blocking_labels, *facts.missing_labels))
    label = {"lgtm": "lgtm", "approve": "approved", "label": meant.argument}.get(meant.name)
    return label in facts.missing_labels


def _overtaken(meant: Command, post: Comment, facts: Facts) -> bool:
    """Whether it was since given properly, or taken back."""
    aims = (_aim(meant), _aim(Command(_CANCELLED_BY.get(meant.name, meant.name), meant.argument)))
    return any(later.at > post.at and _aim(command) in aims for later, command in facts.commands)


def _aim(command: Command) -> str:
    if command.name in RERUNS:
        return "rerun"
    return f"{command.name} {command.argument}" if command.name.endswith("label") else command.name
