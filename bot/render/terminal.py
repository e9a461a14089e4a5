"""An outline as terminal text. Nothing is parsed as markup, and control characters are removed."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from bot.render.outline import OutlineLine, Paragraph, Span
from bot.text.cleaning import printable

STYLES = {"plain": "", "bold": "bold", "code": "bold cyan", "faint": "dim"}


def terminal_text(paragraphs: Sequence[Paragraph]) -> RenderableType:
    parts = [part for paragraph in paragraphs for part in (Text(), *map(_line, paragraph))]
    return Group(*parts[1:])


def _line(line: OutlineLine) -> RenderableType:
    if line.kind == "text":
        return _text(line.spans)
    hanging = Table.grid(padding=(0, 1))
    hanging.add_column(style="dim", no_wrap=True)
    hanging.add_column(overflow="fold")
    if line.kind == "bullet":
        hanging.add_row("  •", _text(line.spans))
    else:
        quoted, source = line.spans
        named = _text([Span(" · ", "faint"), source] if source.text else [])
        hanging.add_row("  >", Text.assemble((printable(quoted.text), "yellow"), named))
    return hanging


def _text(spans: Sequence[Span]) -> Text:
    text = Text(overflow="fold")
    for span in spans:
        address = "".join(printable(span.url or "").split())
        text.append(printable(span.text), f"{STYLES[span.style]} link {address}" if address else STYLES[span.style])
    return text
