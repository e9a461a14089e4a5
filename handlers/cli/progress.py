"""Download progress on standard error."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, SpinnerColumn, TextColumn

from bot.clients import gcs
from bot.text.cleaning import printable


@contextmanager
def download_progress() -> Iterator[gcs.Progress]:
    """One line for all downloads together, named after the latest."""
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    seen: dict[str, tuple[int, int]] = {}
    lock = threading.Lock()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task("Looking…", total=None)

        def show(name: str, done: int, total: int | None) -> None:
            with lock:
                seen[name] = done, total or done
                received, expected = map(sum, zip(*seen.values(), strict=True))
            display.update(task, description=printable(name.rpartition("/")[2]), completed=received, total=expected + 1)

        yield show
