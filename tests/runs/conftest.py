import pytest

from testbed.github import GitHubStandIn
from tests.runs.samples import pull_path


@pytest.fixture
def triage(analyze, tmp_path):
    """The report for a run folder that holds these files."""

    def run(files, path=None):
        folder = tmp_path / (path or pull_path())
        folder.mkdir(parents=True)
        for name, body in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(body.encode() if isinstance(body, str) else body)
        return analyze(folder, "--offline")

    return run


@pytest.fixture
def github(monkeypatch):
    with GitHubStandIn() as standin:
        monkeypatch.setenv("GITHUB_API_URL", standin.url)
        yield standin


@pytest.fixture
def no_signatures(configure):
    configure("builtin_signatures = false")
