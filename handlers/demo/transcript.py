"""Reads Slack's blocks back into an outline, to show what was really posted."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from bot.render.outline import OutlineLine, Paragraph, Span

Json = dict[str, Any]


def outline_of(message: Json) -> Paragraph:
    files = [OutlineLine((Span(f"[picture: {file['title']}]", "faint"),)) for file in message.get("files", ())]
    return [line for block in message.get("blocks", ()) for line in _block(block)] + files


def words_of(message: Json) -> str:
    return "\n".join("".join(span.text for span in line.spans) for line in outline_of(message))


def _block(block: Json) -> Iterator[OutlineLine]:
    if block["type"] == "actions":
        yield OutlineLine(tuple(Span(f"[{button['text']['text']}] ", "faint") for button in block["elements"]))
        return
    for part in block["elements"]:
        if part["type"] == "rich_text_list":
            yield from (OutlineLine(_spans(item), "bullet") for item in part["elements"])
        elif part["type"] == "rich_text_quote":
            # Each quote is its text, then a separator and its source if it has one, and then a line break.
            for is_break, group in groupby(_spans(part), key=lambda span: span.text == "\n"):
                text, *rest = group
                yield from () if is_break else [OutlineLine((text, rest[-1] if rest else Span("")), "quote")]
        elif "elements" in part:
            yield OutlineLine(_spans(part))


def _spans(part: Json) -> tuple[Span, ...]:
    return tuple(_span(element) for element in part["elements"])


def _span(element: Json) -> Span:
    style, span = element.get("style", {}), Span(element["text"], url=element.get("url"))
    if style:
        return span._replace(style="bold" if "bold" in style else "code" if "code" in style else "faint")
    return span
