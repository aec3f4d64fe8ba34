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


@pytest.fixture(scope="session", autouse=True)
def _own_solutions(tmp_path_factory):
    """Tests neither read the user's kept solutions nor add to them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DINOCARDS_SOLUTIONS", str(tmp_path_factory.mktemp("solutions")))
        yield


@pytest.fixture(params=["numpy", "numba"])
def backend(request):
    return request.param


@pytest.fixture(params=["very_bad_lands", "super_tooth"])
def name(request):
    return request.param
