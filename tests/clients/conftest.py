from tests.features.pull.conftest import policy, pull, token  # noqa: F401
