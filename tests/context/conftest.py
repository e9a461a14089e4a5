from tests.runs.conftest import github, triage  # noqa: F401
