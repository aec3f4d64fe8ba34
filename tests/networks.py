"""Networks as users write them. A stored checkpoint holds weights for `Small`, so it must stay."""

import torch
from torch import nn


class Small(nn.Module):
    def __init__(self, game, width=8):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(game.observation_size, width), nn.ReLU())
        self.logits, self.value = nn.Linear(width, len(game.actions)), nn.Linear(width, 1)

    def hidden(self, inputs):
        return self.body(inputs.observation)

    def forward(self, inputs):
        hidden = self.hidden(inputs)
        return self.logits(hidden), self.value(hidden)[:, 0]


class Assorted(Small):
    """Buffers, a scalar, a convolution, dropout, and weights that are frozen or unused."""

    def __init__(self, game):
        super().__init__(game)
        self.gain = nn.Parameter(torch.tensor(1.0))
        self.more = nn.Sequential(nn.Conv1d(2, 2, 3, padding=1), nn.BatchNorm1d(2), nn.Dropout(0.1))
        self.unused = nn.Linear(2, 2)
        self.body[0].bias.requires_grad_(False)

    def hidden(self, inputs):
        return self.gain * self.more(super().hidden(inputs).view(-1, 2, 4)).flatten(1)


class Recurrent(Small):
    history_window = 6

    def __init__(self, game):
        super().__init__(game)
        self.memory = nn.GRU(len(game.event_fields), 8, batch_first=True)

    def hidden(self, inputs):
        events, length = inputs.history.events, inputs.history.length
        assert events.shape[1] == self.history_window
        states, _ = self.memory(events.float() / 10)
        return super().hidden(inputs) + states[torch.arange(len(length)), length - 1]


class CentralCritic(Small):
    uses_state = True

    def __init__(self, game):
        super().__init__(game)
        self.critic = nn.Linear(game.state_size, 1)

    def forward(self, inputs):
        logits, value = super().forward(inputs)
        return logits, value if inputs.state is None else self.critic(inputs.state)[:, 0]
