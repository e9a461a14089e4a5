"""Progress on standard error: the downloads, and the verdict so far."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, DownloadColumn, Progress, SpinnerColumn, TextColumn
from rich.text import Text

from bot.text.cleaning import printable


class ProgressLines:
    """One line for all downloads together, named after the latest, below the verdict so far."""

    def __init__(self) -> None:
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
        self._bar = Progress(*columns)
        self._task = self._bar.add_task("Looking…", total=None)
        self._seen: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()
        self.live = Live(self._bar, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def __call__(self, name: str, done: int, total: int | None) -> None:
        with self._lock:
            self._seen[name] = done, total or done
            received, expected = map(sum, zip(*self._seen.values(), strict=True))
        description = printable(name.rpartition("/")[2])
        self._bar.update(self._task, description=description, completed=received, total=expected + 1)

    def so_far(self, summary: str) -> None:
        self.live.update(Group(Text(f"So far: {printable(summary)}"), self._bar), refresh=True)


@contextmanager
def download_progress() -> Iterator[ProgressLines]:
    lines = ProgressLines()
    lines.live.start(refresh=True)
    try:
        yield lines
    finally:
        lines.live.stop()
