"""The network of the `history` baseline: the built-in one, which also reads the latest events."""

import numpy as np
import torch
from torch import Tensor, nn

from dinocards import Game
from dinocards.agents.selfplay import Inputs, Settings
from dinocards.agents.selfplay._mlp import Mlp

WINDOW, EVENT_SIZE = 8, 16


class Recent(Mlp):
    """Each event is the mean of its columns' embeddings, and follows the observation."""

    history_window = WINDOW

    def __init__(self, game: Game) -> None:
        plain = Mlp.fresh(game, Settings.width, Settings.depth, int(torch.randint(2**31, ())))
        first, *rest = (each.detach().numpy() for each in plain.matrices)
        more = WINDOW * EVENT_SIZE
        first = np.insert(first, [-1] * more, first.std() * torch.randn(more, first.shape[1]), 0)
        mean, scale = (
            np.pad(plain.mean, (0, more)),
            np.pad(plain.scale, (0, more), constant_values=1),
        )
        super().__init__([first, *rest], mean, scale)
        # A policy that remembers only this round has an exact exploitability.
        self.history_scope = "round" if game.longest_round else "game"
        counts = torch.tensor([0, *(field.bound + 1 for field in game.event_fields.values())])
        self.starts = nn.Buffer(counts.cumsum(0)[:-1])
        self.embed = nn.EmbeddingBag(int(counts.sum()), EVENT_SIZE, mode="mean")

    def _features(self, inputs: Inputs) -> Tensor:
        events, length = inputs.history.events, inputs.history.length
        # Places before the first event wrap round to the padding.
        newest_first = (length[:, None] - 1 - torch.arange(WINDOW)) % WINDOW
        events = events.gather(1, newest_first[..., None].expand_as(events))
        embedded = self.embed((events + self.starts).flatten(0, 1)).view(len(events), -1)
        return torch.cat([inputs.observation, embedded], dim=1)
