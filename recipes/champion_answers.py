"""`champion`'s decisions as prompts and answers, for fine-tuning a language model.

    python recipes/champion_answers.py very_bad_lands answers.jsonl

Each line has `messages`, as chat trainers read them, and the game's `seed`, to split by. The
answers are model-labelled: they are a network's likeliest moves.
"""

import argparse
import json
import re
from collections.abc import Iterator
from typing import Any

import dinocards
from dinocards import agents
from dinocards.envs import text

MOVE = re.compile(r"^\d+\. (\[.*?\])", re.MULTILINE)  # a line of a prompt's list of legal moves


def examples(game: dinocards.Game, games: int, seed: int) -> Iterator[dict[str, Any]]:
    """Forced moves are left out, as a model is not asked them."""
    champion = agents.load("champion", game, seed)
    batch = game.batch(games, autoreset=False, history=128)
    batch.reset(seed=seed)
    while batch.running.any():
        view = batch.view(batch.view().action_mask.sum(axis=1) > 1)
        best = champion.probabilities(view).argmax(axis=1)
        seeds = batch.seeds[view.index].tolist()
        for row, prompt in enumerate(text.prompts(view)):
            place = view.action_mask[row, : best[row]].sum()
            answer = MOVE.findall(prompt.rpartition("Your legal moves:")[2])[place]
            chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
            yield {"messages": chat, "seed": seeds[row]}
        batch.step(champion.act(batch.view()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("out", help="a new JSON Lines file")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    game = dinocards.make(args.game, args.players)
    lines = [json.dumps(each) + "\n" for each in examples(game, args.games, args.seed)]
    with open(args.out, "x", encoding="utf-8") as file:
        file.writelines(lines)
    print(f"{len(lines):,} decisions of {args.games:,} games are in {args.out}")


if __name__ == "__main__":
    main()
