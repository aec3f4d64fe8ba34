"""Tune a small language model on a CPU, and measure its regret on positions that it has not seen.

    pip install "transformers>=5.27" torch
    python recipes/tune_on_cpu.py --out tuned

The game is Very Bad Lands for three players, with one life and no Dinosaurs. Each reply is
begun with "[", and the model learns only the next token, a move's number. So the saved model
writes just that token, which `text.read_move` reads. The targets are model-labelled: they come
from a search's values in `text.dataset`.
"""

import argparse
import copy
import os
import time
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DynamicCache,
    get_cosine_schedule_with_warmup,
)

import dinocards
from dinocards.envs import text

ONE_LIFE = {"game": "very_bad_lands", "lives": 1}
GAME = dinocards.make("very_bad_lands", 3, dinosaurs="none", ruleset=ONE_LIFE)
MOST_MOVES = 9  # a digit is one token
TEMPERATURE = 0.2  # a move that is worth this much more is e times as likely in the target
BATCH_SIZE = 8
Row = dict[str, Any]


def positions(size: int, split: str, seed: int, known: list[Row]) -> list[Row]:
    """Different deals can lead to the same prompt, so those that were met before are left out."""
    rows = text.dataset(GAME, 4 * size + 50, split=split, seed=seed, history=0)
    new = {str(row["prompt"]): row for row in rows}
    for row in known:
        new.pop(str(row["prompt"]), None)
    return [*new.values()][:size]


class SplitModel:
    """A model of the Llama family whose top layers are tuned. The rest read each prompt once."""

    def __init__(self, name: str, layers: int, dtype: torch.dtype, example: Row) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).requires_grad_(False)
        self.bottom, self.top = copy.deepcopy(self.model.model), self.model.model
        del self.bottom.layers[-layers:], self.top.layers[:-layers]
        self.bottom.norm = torch.nn.Identity()
        self.top.layers.float().requires_grad_(True)
        for number, layer in enumerate(self.top.layers):
            layer.self_attn.layer_idx = number  # its place in a cache
        self.precision = torch.autocast("cpu", dtype, enabled=dtype != torch.float32)
        self.digits = self.tokenizer.convert_tokens_to_ids([*map(str, range(1, MOST_MOVES + 1))])
        # The system message is the same in every prompt, so the bottom layers read it only here.
        system = self.tokenizer.apply_chat_template(example["prompt"][:1], return_dict=False)
        self.shared, self.cache = len(system), DynamicCache()
        self.system = self.bottom(torch.tensor([system]), cache=self.cache).last_hidden_state

    def read(self, row: Row) -> torch.Tensor:
        """(tokens, width): what the bottom layers make of the user message and the reply's "["."""
        chat = [*row["prompt"], {"role": "assistant", "content": "["}]
        tokens = self.tokenizer.apply_chat_template(
            chat, continue_final_message=True, return_dict=False
        )[self.shared :]
        (states,) = self.bottom(torch.tensor([tokens]), cache=self.cache).last_hidden_state
        self.cache.crop(-len(tokens))
        return states

    def numbers(self, states: list[torch.Tensor]) -> torch.Tensor:
        """(prompts, MOST_MOVES): the log-probability that the next token is each move's number."""
        cache, last = DynamicCache(), [len(each) - 1 for each in states]
        with self.precision:
            # Without a gradient, which would cost as much as half the batch's.
            with torch.no_grad():
                self.top(inputs_embeds=self.system, cache=cache)
            torch.clear_autocast_cache()  # or the weights cast just now would get no gradient
            cache.batch_repeat_interleave(len(states))
            output = self.top(inputs_embeds=pad_sequence(states, batch_first=True), cache=cache)
            logits = self.model.lm_head(output.last_hidden_state[range(len(states)), last])
        return logits.float().log_softmax(dim=1)[:, self.digits]

    def save(self, folder: str) -> None:
        """As an ordinary model. This object cannot be used afterwards."""
        self.top.layers = self.bottom.layers + self.top.layers
        self.model.generation_config.max_new_tokens = 1  # it has not been taught to stop
        self.model.to(self.bottom.dtype).save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def values_of(rows: list[Row]) -> torch.Tensor:
    """(rows, MOST_MOVES), with -inf where a number is no move's."""
    padded = [row["values"] + [-np.inf] * (MOST_MOVES - len(row["values"])) for row in rows]
    return torch.tensor(padded)


def tune(model: SplitModel, rows: list[Row], epochs: int, rate: float) -> None:
    states = [model.read(row) for row in rows]
    targets = (values_of(rows) / TEMPERATURE).softmax(dim=1)
    optimizer = torch.optim.AdamW(model.top.layers.parameters(), rate, (0.9, 0.95), fused=True)
    steps = epochs * -(-len(rows) // BATCH_SIZE)
    schedule = get_cosine_schedule_with_warmup(optimizer, steps // 15, steps)
    for epoch in range(1, epochs + 1):
        losses = []
        for batch in torch.randperm(len(rows)).split(BATCH_SIZE):
            loss = -(targets[batch] * model.numbers([states[i] for i in batch])).sum(dim=1).mean()
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.top.layers.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch}: loss {np.mean(losses):.3f}", flush=True)


@torch.no_grad()
def regrets(model: SplitModel, rows: list[Row], states: list[torch.Tensor]) -> np.ndarray:
    """Of the likeliest legal number, so that an untuned model loses nothing by its manner."""
    parts = [states[first : first + BATCH_SIZE] for first in range(0, len(rows), BATCH_SIZE)]
    found = []
    for row, chances in zip(rows, torch.cat([*map(model.numbers, parts)]), strict=True):
        moves, values = row["moves"], row["values"]
        move = text.read_move(f"[{chances[: len(moves)].argmax() + 1}]", moves)
        found.append(max(values) - values[moves.index(move)])
    return np.array(found)


def interval(samples: np.ndarray) -> str:
    mean, margin = samples.mean(), 1.96 * samples.std(ddof=1) / len(samples) ** 0.5
    return f"{mean:6.3f} ({mean - margin:.3f} to {mean + margin:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--layers", type=int, default=3, help="to tune, from the top")
    parser.add_argument("--train", type=int, default=900, help="positions")
    parser.add_argument("--test", type=int, default=300, help="positions")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default="bfloat16")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a new folder for the tuned model")
    args = parser.parse_args()
    if args.out and os.path.exists(args.out):
        parser.error(f"{args.out} exists already")
    torch.manual_seed(args.seed)
    train = positions(args.train, "train", args.seed, [])
    test = positions(args.test, "test", args.seed, train)
    model = SplitModel(args.model, args.layers, getattr(torch, args.dtype), train[0])
    states = [model.read(row) for row in test]
    before = regrets(model, test, states)
    tune(model, train, args.epochs, args.rate)
    after = regrets(model, test, states)

    best = np.array([max(row["values"]) for row in test])
    random = best - [np.mean(row["values"]) for row in test]
    fixed = min((best - [row["values"][n] for row in test] for n in range(3)), key=np.mean)
    print(f"Mean regret on {len(test)} unseen positions after {len(train):,}, with 95% intervals:")
    others = {"random play": random, "the best fixed number": fixed, "the model before": before}
    for name, regret in others.items():
        print(f"{name:22}{interval(regret)}, above the model after by {interval(regret - after)}")
    print(f"{'the model after':22}{interval(after)}")
    print(f"That took {time.process_time() / 60:.1f} minutes of CPU time.")
    if args.out:
        model.save(args.out)


if __name__ == "__main__":
    main()
