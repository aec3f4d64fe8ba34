"""The agent `search` from what `agents.load` was given."""

from dinocards._core.agent import AgentLike, load
from dinocards._core.game import Game
from dinocards._kit.chance import AGENT_STREAM, RESAMPLE_STREAM, Seeds, derived_seed
from dinocards._util import checks
from dinocards.agents._search import SearchAgent

DEFAULT_BUDGET = 1024
MAX_BUDGET = 100_000


def search(
    game: Game,
    seed: int,
    *,
    budget: int = DEFAULT_BUDGET,
    rollout: AgentLike = "heuristic",
    any_ruleset: bool = False,
) -> SearchAgent:
    budget = checks.integer(budget, 1, MAX_BUDGET, "budget (rollouts for a decision)")
    player = load(rollout, game, derived_seed(seed, AGENT_STREAM, 0), any_ruleset=any_ruleset)
    return SearchAgent(player, budget, Seeds(seed, RESAMPLE_STREAM).next)
