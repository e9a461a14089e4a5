from tests.features.watch.conftest import job, later, watch  # noqa: F401
from tests.running_bot import *
