from tests.features.pull.conftest import fail, policy, pull, token

__all__ = ["fail", "policy", "pull", "token"]
