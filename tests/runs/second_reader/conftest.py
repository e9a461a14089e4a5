import pytest

from tests.routing.conftest import slack_file  # noqa: F401
from tests.running_bot import *
from tests.runs.second_reader.samples import CAUSE


@pytest.fixture
def reader(model):
    """A model that is sure of the line that the ranking misses."""
    model.cause, model.category = CAUSE, "infrastructure"
    return model
