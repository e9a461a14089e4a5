from tests.features.payload.conftest import *
