"""An outline as Slack messages.

Everything goes in `rich_text` blocks, whose text Slack never parses, so a log line cannot ping a channel or break a
fence. Only the fallback `text` is escaped.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any
from urllib.parse import quote

from bot.model.report import LOOKUP, Report
from bot.render.outline import OutlineLine, Paragraph, Span, detail, headline, line
from bot.text.cleaning import printable
from bot.text.wording import clip, counted

Block = dict[str, Any]
Message = dict[str, Any]

# Slack's limit on all blocks together is undocumented, and has been met from about 11,300 characters.
BLOCKS_BUDGET = 9_000
TEXT_BYTES = 2_900
MOST_BLOCKS = 45
MOST_THREAD_MESSAGES = 6
SPAN_CHARACTERS = 1_200
URL_CHARACTERS = 2_500

WRONG_ACTION = "wrong"
# A button with this action runs its value as if it had been typed after /triage.
TRIAGE_ACTION = "triage"

_ICONS = {
    **dict.fromkeys(("passed", "fixed", "no-regression"), "🟢"),
    **dict.fromkeys(("aborted", "closed", "merged", "conversation"), "⚪"),
    **dict.fromkeys(("optional", "unreliable", "unstarted", "recovered"), "🟡"),
    "running": "⏳",
    "unknown": "❔",
    LOOKUP: "🔎",
}
_STYLES = {"bold": {"bold": True}, "code": {"code": True}, "faint": {"italic": True}}
_GAP = OutlineLine((Span(" "),))


def message(paragraphs: Sequence[Paragraph], *last: Block) -> Message:
    """One message, ending in the blocks `last`. What does not fit is left out, and it says so."""
    first, *rest = _pages(paragraphs, BLOCKS_BUDGET - _size(last))
    if rest:
        first.append(
            [line(Span(f"{counted(sum(len(p) for page in rest for p in page), 'more line')} did not fit.", "faint"))]
        )
    return _message(first, last)


def messages(paragraphs: Sequence[Paragraph]) -> list[Message]:
    """As many messages as the paragraphs need, up to a limit."""
    pages = _pages(paragraphs, BLOCKS_BUDGET) if paragraphs else []
    whole, rest = pages[: MOST_THREAD_MESSAGES - 1], pages[MOST_THREAD_MESSAGES - 1 :]
    return [_message(page) for page in whole] + ([message([p for page in rest for p in page])] if rest else [])


def notice(text: str) -> Message:
    return message([[line(text)]])


def choices(question: str, offered: Sequence[tuple[Paragraph, Block]]) -> Message:
    """A question, and each possible answer above the button that picks it."""
    blocks = [block for words, choose in offered for block in (_block(words), buttons(choose))]
    return _message([[line(question)]], blocks)


def buttons(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def button(label: str, action: str, value: str, confirm: str = "") -> Block:
    element: Block = {"type": "button", "text": _plain(clip(label, 75)), "action_id": action, "value": value}
    if confirm:
        element["confirm"] = {
            "title": _plain(f"{label}?"),
            "text": _plain(clip(confirm, 300)),
            "confirm": _plain(label),
            "deny": _plain("Cancel"),
        }
    return element


def asked_by(user: str, note: str = "") -> Block:
    """`note` is our own words, never a user's."""
    return {
        "type": "context",
        "elements": [{"type": "mrkdwn", "text": f"For <@{escape(user)}>{note}", "verbatim": True}],
    }


def verdict_message(report: Report, *last: Block, with_detail: bool = False) -> Message:
    title, *rest = headline(report)
    marked = OutlineLine((Span(_icon(report) + " "), *title.spans))
    return message([[marked, *rest], *(detail(report) if with_detail else [])], *last)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _icon(report: Report) -> str:
    has_merged = any(finding.in_headline for finding in report.about("merged-since"))
    return _ICONS.get("merged" if has_merged else report.verdict.category, "🔴")


def _pages(paragraphs: Sequence[Paragraph], budget: int) -> list[list[Paragraph]]:
    """Paragraphs stay whole unless one alone is larger than a message."""
    pages: list[list[Paragraph]] = [[]]
    room = budget
    for part in (part for paragraph in paragraphs for part in _parts(paragraph, budget)):
        size = _size(_block([_GAP, *part]))
        if pages[-1] and (size > room or len(pages[-1]) >= MOST_BLOCKS - 5):
            pages.append([])
            room = budget
        pages[-1].append(part)
        room -= size
    return pages


def _parts(paragraph: Paragraph, budget: int) -> Iterator[Paragraph]:
    part: Paragraph = []
    room = budget
    for whole in paragraph:
        fitted = _fitted(whole, budget // 2)
        size = _size(_block([fitted]))
        if part and size > room:
            yield part
            part, room = [], budget
        part.append(fitted)
        room -= size
    if part:
        yield part


def _fitted(whole: OutlineLine, budget: int) -> OutlineLine:
    """Drops a line's last spans, then shortens what is left, until it fits."""
    spans = list(whole.spans)
    while _size(_block([OutlineLine(tuple(spans), whole.kind)])) > budget:
        if len(spans) > 2:
            spans.pop()
        else:
            spans = [Span(clip(span.text, len(span.text) // 2 + 1), span.style) for span in spans]
    return OutlineLine(tuple(spans), whole.kind)


def _message(paragraphs: Sequence[Paragraph], last: Sequence[Block] = ()) -> Message:
    words = "\n".join(_words(item) for paragraph in paragraphs for item in paragraph)
    text = escape(printable(words))
    if len(text.encode()) > TEXT_BYTES:
        text = text.encode()[:TEXT_BYTES].decode(errors="ignore")
        text = (text[: text.rindex("&")] if "&" in text[-4:] else text) + "…"
    blocks = [_block([_GAP, *paragraph] if index else paragraph) for index, paragraph in enumerate(paragraphs)]
    return {"text": text, "blocks": [*blocks, *last], "mrkdwn": False, "parse": "none"}


def _words(item: OutlineLine) -> str:
    return item.spans[0].text if item.kind == "quote" else "".join(span.text for span in item.spans)


def _block(lines: Sequence[OutlineLine]) -> Block:
    elements: list[Block] = []
    for kind, group in groupby(lines, key=lambda item: item.kind):
        if kind == "bullet":
            items = [_section(item.spans) for item in group]
            elements.append({"type": "rich_text_list", "style": "bullet", "elements": items})
        else:
            spans = [span for item in group for span in (Span("\n"), *_spans(item))][1:]
            elements.append(_section(spans, "rich_text_quote" if kind == "quote" else "rich_text_section"))
    return {"type": "rich_text", "elements": elements}


def _spans(item: OutlineLine) -> Sequence[Span]:
    if item.kind != "quote":
        return item.spans
    quoted, source = item.spans
    return Span(quoted.text, "code"), *([Span(" · "), source._replace(style="plain")] if source.text else [])


def _section(spans: Sequence[Span], kind: str = "rich_text_section") -> Block:
    return {"type": kind, "elements": [_element(span) for span in spans] or [_element(Span(" "))]}


def _element(span: Span) -> Block:
    text = printable(span.text) or " "
    element: Block = {"type": "text", "text": text if len(text) <= SPAN_CHARACTERS else clip(text, SPAN_CHARACTERS)}
    url = quote(span.url or "", safe="%/:?&=#+,;@!$'()*~")
    if url.startswith(("https://", "http://")) and len(url) <= URL_CHARACTERS:
        element |= {"type": "link", "url": url}
    return element | ({"style": _STYLES[span.style]} if span.style in _STYLES else {})


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": False}


def _size(blocks: object) -> int:
    return len(json.dumps(blocks))
