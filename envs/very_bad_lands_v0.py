"""Very Bad Lands: T-Rex as a PettingZoo AEC environment."""

from dinocards._core.game import DINOSAURS_KEYWORD, Dinosaurs, Ruleset
from dinocards._util.keywords import keywords
from dinocards.envs._aec import CardGameEnv
from dinocards.envs._keywords import AEC_KEYWORDS

__all__ = ["env", "raw_env"]


@keywords(*AEC_KEYWORDS, DINOSAURS_KEYWORD)
def env(
    *,
    num_players: int = 4,
    ruleset: Ruleset = None,
    reward: str = "win_loss",
    max_steps: int | None = None,
    dinosaurs: Dinosaurs = None,
    backend: str = "auto",
    illegal: str = "forfeit",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
    history: int = 0,
    memory: bool = True,
    shaping: float = 0.0,
    max_cycles: int | None = None,
) -> CardGameEnv:
    """One game of Very Bad Lands: T-Rex, with the agents `player_0` and up."""
    return CardGameEnv(
        "very_bad_lands-v0",
        num_players=num_players,
        ruleset=ruleset,
        reward=reward,
        max_steps=max_steps,
        dinosaurs=dinosaurs,
        backend=backend,
        illegal=illegal,
        render_mode=render_mode,
        render_seat=render_seat,
        history=history,
        memory=memory,
        shaping=shaping,
        max_cycles=max_cycles,
    )


raw_env = env  # the environment makes the checks of PettingZoo's usual wrappers itself
