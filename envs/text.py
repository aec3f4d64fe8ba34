"""The games in words, for language models: observations are prompts, and actions are replies."""

from dinocards._core.prompts import messages, prompts, read_move
from dinocards.envs._text.all_seats import TextEnv, env
from dinocards.envs._text.dataset import dataset
from dinocards.envs._text.single_seat import SingleTextEnv, single_env

__all__ = [
    "SingleTextEnv",
    "TextEnv",
    "dataset",
    "env",
    "messages",
    "prompts",
    "read_move",
    "single_env",
]
