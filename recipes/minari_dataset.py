"""A replay file as a local Minari data set, with an episode for each seat that acts in each game.

pip install "minari[hdf5]"
python recipes/minari_dataset.py games.jsonl.gz dinocards/random-v0
"""

import argparse
from collections.abc import Iterator
from itertools import chain

import minari
import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer

from dinocards import replays


def episodes(chunk: replays.Transitions) -> Iterator[EpisodeBuffer]:
    # Nobody acts at the end, but a maximum over no actions would make a learner's targets infinite.
    final_mask = np.eye(1, len(chunk.game.actions), dtype=np.int8)
    order = np.argsort(chunk.final_row, kind="stable")  # by game, then seat, then step
    for rows in np.split(order, np.flatnonzero(np.diff(chunk.final_row[order])) + 1):
        last, is_last = rows[-1], rows == rows[-1]
        final_observation = chunk.final_observation[chunk.final_row[last]]
        yield EpisodeBuffer(
            observations={
                "observation": np.vstack([chunk.observation[rows], final_observation]),
                "action_mask": np.vstack([chunk.action_mask[rows], final_mask]),
            },
            actions=chunk.action[rows],
            rewards=np.where(is_last, chunk.returns[last], 0),  # a game pays only at its end
            terminations=is_last & chunk.complete[last],
            truncations=is_last & ~chunk.complete[last],
            options={key: getattr(chunk, key)[last] for key in ("index", "seat", "player")},
        )


def convert(path: str, dataset_id: str) -> minari.MinariDataset:
    chunks = replays.transitions(path)
    if (first := next(chunks, None)) is None:
        raise ValueError(f"{path} holds no decisions")
    game = first.game
    observations = spaces.Box(0, 255, (game.observation_size,), np.uint8)
    masks = spaces.MultiBinary(len(game.actions))
    dataset = minari.create_dataset_from_buffers(
        dataset_id,
        [],
        observation_space=spaces.Dict(observation=observations, action_mask=masks),
        action_space=spaces.Discrete(len(game.actions)),
        description=f"Recorded games of {game.id} for {game.num_players} players",
    )
    try:
        for chunk in chain([first], chunks):
            if chunk.game != game:
                raise ValueError(f"{path} mixes games or options, and a data set has only one")
            dataset.update_dataset_from_buffer(list(episodes(chunk)))
    except BaseException:
        minari.delete_dataset(dataset_id)  # or a part would pass for the whole
        raise
    return dataset


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file")
    parser.add_argument("dataset_id", help="it is stored under $MINARI_DATASETS_PATH, or ~/.minari")
    args = parser.parse_args()
    made = convert(args.file, args.dataset_id)
    print(f"{args.dataset_id}: {made.total_episodes:,} episodes, {made.total_steps:,} steps")
