"""Stops a release in the middle of its work, and saves what it leaves."""

import json
import os
import sqlite3
import sys
import threading
import time
from pathlib import Path

from dbos import DBOS

HERE = Path(__file__).parent


def stop_after(owner, name, cause, when=lambda *_: True):
    """Calls `cause`, and blocks the first thread that returns from `owner.name` with arguments that suit `when`."""
    original, stopped = getattr(owner, name), threading.Event()

    def stopping(*args, **options):
        result = original(*args, **options)
        if when(*args) and not stopped.is_set():
            stopped.set()
            threading.Event().wait()
        return result

    setattr(owner, name, stopping)
    cause()
    assert stopped.wait(20), f"{name} was not reached"
    setattr(owner, name, original)


def stop_worker(stage):
    """What is sent from now on stays in its queue."""
    stage.worker._stopping.set()
    DBOS.destroy(workflow_completion_timeout_sec=0)
    time.sleep(1)


def save(release, file, slack, jira):
    copy = sqlite3.connect(":memory:")
    sqlite3.connect(file).backup(copy)
    # Sippy's entries are keyed by its port.
    copy.execute("DELETE FROM triage_cache")
    (HERE / f"{release}.sql").write_text("\n".join(copy.iterdump()) + "\n")
    outside = {"messages": slack.messages, "issues": jira.issues, "comments": jira.comments}
    (HERE / f"{release}.json").write_text(json.dumps(outside, separators=(",", ":")) + "\n")


def run(main):
    os.environ["no_proxy"] = "127.0.0.1"
    try:
        main()
    except Exception:  # noqa: BLE001
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)  # the stopped threads never end
