"""What a timeline picture shows. Times are Unix seconds."""

from msgspec import UNSET, Struct, UnsetType

Span = tuple[float, float]


class Row(Struct, frozen=True):
    """`kind` picks the colour. A span with no length is drawn as a mark, and `note` goes at the row's end."""

    label: str
    kind: str
    spans: tuple[Span, ...]
    note: str = ""


class GridRow(Struct, frozen=True):
    """A cell is `passed`, `failed`, `pending`, empty, or the number of a cause."""

    label: str
    cells: tuple[str, ...]


class JobGrid(Struct, frozen=True):
    """Payloads, oldest first, against their jobs. `legend` words the causes, which are numbered from 1."""

    columns: tuple[str, ...]
    rows: tuple[GridRow, ...]
    legend: tuple[str, ...]


class TrendRow(Struct, frozen=True):
    label: str
    counts: tuple[int, ...]
    note: str = ""


class Trend(Struct, frozen=True):
    """Runs counted in stretches of `step` seconds from the timeline's start. Outside `known`, none is no all-clear."""

    step: int
    rows: tuple[TrendRow, ...]
    known: Span


class Timeline(Struct, frozen=True):
    """`focus` is when the failed tests ran, and is shaded across all rows. A `grid` or `trend` replaces the rows."""

    title: str
    start: float
    end: float
    rows: tuple[Row, ...]
    focus: Span | None = None
    # Unset and not None, since attachments are named by a hash of this record as JSON.
    grid: JobGrid | UnsetType = UNSET
    trend: Trend | UnsetType = UNSET
