"""`selfplay.advantages`, against sums written out for each seat."""

import numpy as np
import pytest

from dinocards.agents.selfplay import advantages
from tests.helpers import python


def plainly(seat, value, reward, terminated, truncated, final_value, discount, gae_lambda):
    """For one game's column: the advantage of each decision, or None."""

    def outlook(t):
        """The decision's error and its successor, or None if it is open."""
        paid = 0
        for later in range(t, len(seat)):
            if later > t and seat[later] == seat[t]:
                return paid + discount * value[later] - value[t], later
            paid += reward[later, seat[t]]
            if terminated[later]:
                return paid - value[t], None
            if truncated[later]:
                return paid + discount * final_value[later, seat[t]] - value[t], None
        return None

    for t in range(len(seat)):
        errors = []
        while t is not None and (found := outlook(t)):
            error, t = found
            errors.append(error)
        yield (
            sum(e * (discount * gae_lambda) ** k for k, e in enumerate(errors)) if errors else None
        )


@pytest.mark.parametrize("seed", range(20))
def test_credit_follows_each_seat(seed):
    rng = np.random.default_rng(seed)
    steps, games, seats = rng.integers(1, 30), 5, rng.integers(2, 6)
    seat, value = rng.integers(seats, size=(steps, games)), rng.normal(size=(steps, games))
    reward, final_value = rng.normal(size=(2, steps, games, seats))
    arrays = seat, value, reward, *(rng.random((2, steps, games)) < 0.08), final_value
    rates = rng.choice([1, 0.9]), rng.choice([0, 0.6, 1])
    found, known = advantages(*arrays, *rates)
    for game in range(games):
        expected = list(plainly(*(array[:, game] for array in arrays), *rates))
        assert known[:, game].tolist() == [each is not None for each in expected]
        assert found[:, game] == pytest.approx([each or 0 for each in expected], abs=1e-5)


GOOD = {
    "seat": [[0], [1], [0], [0], [1]],
    "value": [[0.2], [-0.4], [0.6], [0.8], [0.3]],
    "reward": [[[0, 0]], [[0, 0]], [[0, 0]], [[1, -1]], [[0, 0]]],
    "terminated": [[False], [False], [False], [True], [False]],
}


def test_a_worked_example():
    found, known = advantages(**GOOD, gae_lambda=0.5)
    assert found[:, 0] == pytest.approx([0.55, -0.6, 0.3, 0.2, 0])
    assert known[:, 0].tolist() == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reward": np.zeros((5, 1))}, r"reward must have shape \(T, games, seats\)"),
        ({"value": np.zeros((5, 1, 1))}, r"value must be numbers of shape \(5, 1\)"),
        ({"seat": np.full((5, 1), 2)}, "whole numbers from 0 to 1"),
        ({"seat": np.zeros((5, 1))}, "whole numbers"),
        ({"truncated": np.ones((5, 1), bool)}, "final_value is needed"),
        ({"discount": 2}, "discount must be"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(ValueError, match=message):
        advantages(**GOOD | change)


def test_it_needs_no_torch():
    done = python(
        "-c",
        "import sys; sys.modules['torch'] = None; from dinocards.agents import selfplay; "
        f"selfplay.advantages(**{GOOD})",
    )
    assert done.returncode == 0, done.stderr
