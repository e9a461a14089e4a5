from tests.features.regression.conftest import store_run  # noqa: F401
