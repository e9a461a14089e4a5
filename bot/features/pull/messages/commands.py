"""Words why Prow ignored a command."""

from bot.features.pull.analysis.ignored_commands import IgnoredCommand, ProwRefusal
from bot.features.pull.parsers.prow_commands import Mistake, MistypedCommand
from bot.formats.github import Comment
from bot.model.evidence import Link, quote
from bot.model.report import Finding

_MISTAKES = {
    Mistake.AS_CODE: "it is written as code",
    Mistake.INDENTED: "it does not start its line",
    Mistake.UPPER_CASE: "it must be in lower case",
    Mistake.NO_HYPHEN: "/retest-required needs its hyphen",
    Mistake.NOT_ALONE: "{form} must be alone on its line",
    Mistake.MISSPELT: "it is a misspelling of {form}",
    Mistake.PLACES_HOLD: "with text after it, /hold cancel places a hold",
    Mistake.FENCED: "it is inside a code block",
    Mistake.COMMAS: "names must be separated by spaces",
    Mistake.LONG_NAME: "/test takes a job's short name",
}
_NO_LABEL = "The /label command from {who} did not leave its label"
_REFUSALS = {
    ProwRefusal.OWN_LGTM: "The /lgtm from {who} had no effect, because an author cannot give it.",
    ProwRefusal.LAPSED_LGTM: (
        "The /lgtm from {who} no longer counts: a push removes it, and only collaborators can give it."
    ),
    ProwRefusal.EDITED_LABEL: _NO_LABEL + ": Prow ignores a command that is edited in.",
    ProwRefusal.RESTRICTED_LABEL: _NO_LABEL + ": only listed people may set some labels.",
    ProwRefusal.EDITED_HOLD_CANCEL: "The /hold cancel from {who} is in an edited comment, and Prow ignores edits.",
}


def why_mistyped(command: MistypedCommand) -> str:
    """Completes "it had no effect because"."""
    return _MISTAKES[command.mistake].format(form=command.form)


def ignored_finding(ignored: IgnoredCommand) -> Finding:
    post, why = ignored.post, ignored.why
    data = {"command": ignored.meant.name, "by": post.author}
    if isinstance(why, ProwRefusal):
        return Finding("ineffective-command", _REFUSALS[why].format(who=post.author), data=data, links=link_to(post))
    summary = f"A command from {post.author} had no effect, because {why_mistyped(why)}."
    return Finding("ineffective-command", summary, (quote(why.typed, "comment", post.html_url or None),), data)


def link_to(post: Comment | None) -> tuple[Link, ...]:
    return (Link("comment", post.html_url),) if post and post.html_url else ()
