"""The recipes that learn by self-play."""

import re

import pytest

from recipes import run
from tests.helpers import python

pytestmark = pytest.mark.slow
ROW = re.compile(r"^\w+ +heuristic +2,000 +([\d.]+)% +([\d.]+) to ([\d.]+)", re.M)
RANDOM_WINS = 46  # percent, at a table of `heuristic` in Very Bad Lands


@pytest.mark.parametrize(
    ("recipe", "steps"),
    [("selfplay_ppo", 300_000), ("history_network", 400_000), ("sb3_selfplay", 60_000)],
)
def test_it_learns_and_prints_its_result(recipe, steps):
    done = python(run.HERE / f"{recipe}.py", "very_bad_lands", "--steps", steps, "--games", 2000)
    assert done.returncode == 0, done.stderr
    won, low, high = map(float, ROW.search(done.stdout).groups())
    assert RANDOM_WINS + 8 < low < won < high, done.stdout


def test_a_short_recipe_adds_a_regulariser_and_scores_it():
    recipe = run.HERE / "regulariser.py"
    assert len(recipe.read_text(encoding="utf-8").splitlines()) < 40
    done = python(recipe, "--steps", 300_000, "--seeds", 1)
    assert done.returncode == 0, done.stderr
    score = re.search(r"lands-2-plain-v1, seed 0: exploitability ([\d.]+)", done.stdout)
    assert float(score[1]) < 0.5  # `random` has 0.73
