"""A network that attends to the seat's history, trained by our self-play.

python recipes/history_network.py very_bad_lands --steps 4000000
dinocards train very-bad-lands --network recipes.history_network:Attentive --minutes 2 --out runs/a
"""

import argparse

import torch
from torch import Tensor, nn

import dinocards
from dinocards import agents
from dinocards.agents import selfplay


class Attentive(nn.Module):
    """The observation asks a few questions of the latest events, each of which knows its age."""

    def __init__(
        self,
        game: dinocards.Game,
        window: int = 16,
        width: int = 128,
        heads: int = 4,
        scope: str = "",
    ) -> None:
        super().__init__()
        self.history_window, self.heads, size = window, heads, 32
        # A policy that remembers only this round can be evaluated exactly.
        self.history_scope = scope or ("round" if game.longest_round else "game")
        # One table holds the values of every column, and then the ages.
        counts = torch.tensor([0, *(field.bound + 1 for field in game.event_fields.values())])
        self.starts = nn.Buffer(counts.cumsum(0))
        self.embed = nn.EmbeddingBag(int(counts.sum()) + window, size, mode="mean")
        bounds = torch.ones(game.observation_size)
        for field in game.fields.values():
            bounds[field.slice] = max(field.bound, 1)
        self.scale = nn.Buffer(bounds.rsqrt())  # or counts would drown the flags
        self.see = nn.Linear(game.observation_size, width)
        self.ask = nn.Linear(width, heads * size)
        self.think = nn.Linear(width + heads * size, width)
        self.logits, self.value = nn.Linear(width, len(game.actions)), nn.Linear(width, 1)

    def forward(self, inputs: selfplay.Inputs) -> tuple[Tensor, Tensor]:
        events, length = inputs.history.events, inputs.history.length
        rows, window, _ = events.shape
        age = length[:, None] - 1 - torch.arange(window, device=events.device)  # padding is below 0
        entries = torch.cat([events, age.clamp(min=0)[..., None]], dim=2) + self.starts
        memories = self.embed(entries.flatten(0, 1)).relu().view(rows, window, -1)

        seen = self.see(inputs.observation * self.scale).relu()
        questions = self.ask(seen).view(rows, self.heads, -1)
        scores = (questions @ memories.mT).masked_fill(age[:, None] < 0, -1e9)
        answers = (scores.softmax(dim=2) @ memories).flatten(1)
        hidden = self.think(torch.cat([seen, answers], dim=1)).relu()
        return self.logits(hidden), self.value(hidden)[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game", nargs="?", default="very_bad_lands", type=dinocards.make)
    parser.add_argument("--steps", type=int, default=4_000_000, help="decisions, by all seats")
    parser.add_argument("--games", type=int, default=10_000, help="to test")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    run = selfplay.train(
        args.game,
        steps=args.steps,
        seed=args.seed,
        network=Attentive,
        settings=selfplay.Settings(arena_games=0),
        progress=True,
    )
    players = {"attentive": run.agent, "heuristic": "heuristic"}
    print(agents.arena(args.game, players, args.games, args.seed, one_way=True))


if __name__ == "__main__":
    main()
