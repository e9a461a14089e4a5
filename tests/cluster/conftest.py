import json

import msgspec
import pytest

from bot.engine.question import Question
from bot.model.report import fit_to_share
from bot.routing.answerers import answer
from tests.cluster.samples import RUN, written


@pytest.fixture
def intervals(paste):
    """The report on an interval file."""
    return lambda *happenings: paste(written(happenings))


@pytest.fixture
def run_folder(tmp_path, analyze):
    """The report on a run that is saved on disk."""

    def run(files):
        for name, body in files.items():
            path = tmp_path / RUN / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(body.encode() if isinstance(body, str) else body)
        return analyze(tmp_path / RUN, "--offline")

    return run


@pytest.fixture
def ask_intervals(gcs, make_sources):
    """The answer to `/triage intervals <run> [test]`."""

    def run(files, test=""):
        (report,) = answer(Question("intervals", f"{gcs.put_run(RUN, files)} {test}"), make_sources())
        return json.loads(msgspec.json.encode(fit_to_share(report)))

    return run
