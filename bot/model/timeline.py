"""What a timeline picture shows. Times are Unix seconds."""

from msgspec import Struct

Span = tuple[float, float]


class Row(Struct, frozen=True):
    """`kind` picks the colour. A span with no length is drawn as a mark, and `note` goes at the row's end."""

    label: str
    kind: str
    spans: tuple[Span, ...]
    note: str = ""


class Timeline(Struct, frozen=True):
    """`focus` is when the failed tests ran, and is shaded across all rows."""

    title: str
    start: float
    end: float
    rows: tuple[Row, ...]
    focus: Span | None = None
