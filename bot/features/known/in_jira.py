"""`/triage known` in a comment. The bug that it is written on stands in for whatever the comment leaves out."""

from collections.abc import Callable

from bot.clients.sources import Sources
from bot.features.known.entries import add_entry, list_entries, remove_entries
from bot.features.known.messages import entries as messages
from bot.features.known.parsers import parse_in_comment
from bot.features.known.seen import failure_in_report, given_by
from bot.index.known.records import Editor
from bot.index.known.store import KnownIssues
from bot.model.errors import BadRequest
from bot.model.report import Report
from bot.render.outline import Paragraph, line


def obey_known(
    remark: str, own_bug: str, by: Editor, report_on: Callable[[str], Report], store: KnownIssues, sources: Sources
) -> Paragraph:
    """`report_on` triages a text, or with none gives the latest verdict on the bug. It may raise BadRequest."""
    try:
        request = parse_in_comment(remark, own_bug)
        if request.action == "add":
            seen = given_by(failure_in_report(report_on(request.text)), sources.audience)
            return add_entry(seen, request.bug, by, store, sources)
        if request.action == "remove":
            return remove_entries(request, by, store)
    except BadRequest as error:
        return [line(str(error))]
    if request.action != "list":
        return [line(messages.HISTORY_IS_IN_SLACK)]
    issues = [issue for issue in list_entries(store, sources, by.at) if issue.bug.key == own_bug]
    # Anyone may read a comment, so it names nobody.
    names = {issue.added_by: "a person" for issue in issues}
    return messages.listing(issues, names, messages.MOST_IN_SLACK)[0] if issues else [line(messages.none_for(own_bug))]
