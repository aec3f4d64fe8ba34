"""Settings and fixtures for all tests."""

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.helpers", "tests.referees")

# The same examples on every run, and no deadline, since the first call may compile.
settings.register_profile(
    "dinocards",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("dinocards")


@pytest.fixture(params=["numpy", "numba"])
def backend(request):
    return request.param


@pytest.fixture(params=["very_bad_lands", "super_tooth"])
def name(request):
    return request.param
