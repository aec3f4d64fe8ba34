"""RLlib's recipes, through the runner. `.ci/versions rllib` makes their environment and runs this.

They are kept out of tests/, so that the suite never imports Ray. Each fails if Ray was started.
"""

import re

import pytest

from recipes import run
from tests.helpers import python
from tests.project.test_recipes import figures


def output(*words: object) -> str:
    done = python(run.HERE / "run.py", "rllib", *words)
    assert done.returncode == 0, done.stderr
    assert "Installing" not in done.stderr, "the environment was made again"
    return done.stdout


def test_ppo_learns_to_beat_random_play() -> None:
    name, games, won, low, high, par = figures(output("--steps", 20_000, "--games", 1000))
    assert (name, games, par) == ("rllib", 1000, 25)
    # The fixed habits of an untrained network win up to 35%, by its seed.
    assert 45 < low < won < high


@pytest.mark.parametrize("game", ["very_bad_lands", "super_tooth"])
def test_ppo_plays_all_seats_of_the_aec_env_and_has_a_loss(game: str) -> None:
    printed = output("--aec", game, "--steps", 512)
    line = re.search(r"^at least 512 legal decisions .* PPO loss (-?[\d.]+)$", printed, re.M)
    assert line, printed
    assert float(line[1]) != 0
