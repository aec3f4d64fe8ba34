"""Train a language model with TRL's GRPOTrainer, one decision at a time, on the regret of its move.

    pip install "trl==1.21.*" torch
    python recipes/trl_grpo.py very_bad_lands --out trained

Each group of replies answers one position of `text.dataset`, which holds the value of every legal
move, so no game is played during training. This was run with TRL 1.21. Use a GPU for a real run.
"""

import argparse
import os

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # which is read as TRL is imported

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

import dinocards
from dinocards.envs import text

UNREADABLE = 0.5  # what a reply without a legal move earns less than the worst move


def reward(reply: str, moves: list[str], values: list[float]) -> float:
    move = text.read_move(reply, moves)
    return (values[moves.index(move)] if move else min(values) - UNREADABLE) - max(values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--dinosaurs", help="as for dinocards.make; 'none' has the shortest rules")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument(
        "--opening", default="My move is [", help="how each reply is begun; '' lets it reason"
    )
    parser.add_argument("--reply-tokens", type=int, default=16, help="the longest reply")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--positions", type=int, default=4, help="in each step")
    parser.add_argument("--group", type=int, default=8, help="replies to each position")
    parser.add_argument("--rate", type=float, default=1e-5)
    parser.add_argument("--layers", type=int, help="train only so many, from the top")
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default="bfloat16")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", required=True, help="a new folder for the trained model")
    args = parser.parse_args()
    if os.path.exists(args.out):
        parser.error(f"{args.out} exists already")

    game = dinocards.make(args.game, args.players, dinosaurs=args.dinosaurs)
    rows = text.dataset(game, args.steps * args.positions, seed=args.seed)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=args.dtype)
    model.requires_grad_(False)
    # Small updates would be lost in bfloat16 weights.
    (model.model.layers[-args.layers :] if args.layers else model).float().requires_grad_(True)
    for row in rows:
        # Without an opening, a small model may never state a move, and so never be rewarded.
        chat = tokenizer.apply_chat_template(
            row["prompt"], add_generation_prompt=True, tokenize=False
        )
        row["prompt"] = chat + args.opening
        del row["completion"]
    ends = model.generation_config.eos_token_id
    if args.opening:  # the reply then ends with its bracket
        closing = [n for word, n in tokenizer.get_vocab().items() if word.startswith("]")]
        model.generation_config.eos_token_id = sorted(closing)

    def regret(completions: list[str], moves: list, values: list, **_: object) -> list[float]:
        return [*map(reward, [args.opening + each for each in completions], moves, values)]

    on_gpu = torch.cuda.is_available()
    config = GRPOConfig(
        output_dir=args.out,
        max_steps=args.steps,
        learning_rate=args.rate,
        num_generations=args.group,
        per_device_train_batch_size=args.group,
        gradient_accumulation_steps=args.positions,
        max_completion_length=args.reply_tokens,
        scale_rewards="none",  # or a trifle would count as much as a blunder
        bf16=args.dtype == "bfloat16",
        use_cpu=not on_gpu,
        gradient_checkpointing=on_gpu,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        seed=args.seed,
    )
    trainer = GRPOTrainer(
        model, regret, config, train_dataset=Dataset.from_list(rows), processing_class=tokenizer
    )
    trainer.train()
    model.generation_config.eos_token_id = ends
    trainer.save_model()
    trainer.save_state()


if __name__ == "__main__":
    main()
