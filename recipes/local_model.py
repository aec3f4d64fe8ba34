"""A local language model, through transformers, in an arena that can be stopped and resumed.

    pip install "transformers>=5.27" torch
    python recipes/local_model.py very_bad_lands --record smol.jsonl

Run the same command again to go on. Prompts and replies are kept in smol.replies.jsonl.
"""

import argparse

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import dinocards
from dinocards import agents


class LocalModel:
    """Greedy, so its games can be repeated. Prompts open alike, so the rules are read only once."""

    def __init__(self, name: str, reply_tokens: int, opening: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.reply_tokens, self.opening = reply_tokens, opening
        self.cache, self.cached = DynamicCache(), []

    def __call__(self, prompts: list[str]) -> list[str]:
        return [self.reply_to(prompt) for prompt in prompts]

    def reply_to(self, prompt: str) -> str:
        chat = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        tokens = self.tokenizer(text + self.opening, add_special_tokens=False).input_ids
        alike = [old == new for old, new in zip(self.cached, tokens[:-1], strict=False)]
        shared = [*alike, False].index(False)
        if surplus := self.cache.get_seq_length() - shared:
            self.cache.crop(-surplus)
        self.cached = tokens
        (written,) = self.model.generate(
            torch.tensor([tokens]),
            attention_mask=torch.ones(1, len(tokens), dtype=torch.long),
            cache=self.cache,
            max_new_tokens=self.reply_tokens,
            do_sample=False,
            stop_strings="]" if self.opening else None,
            tokenizer=self.tokenizer,
        )
        return self.opening + self.tokenizer.decode(
            written[len(tokens) :], skip_special_tokens=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--reply-tokens", type=int, default=32, help="the longest reply")
    parser.add_argument(
        "--opening", default="My move is [", help="how each reply is begun; '' lets it reason"
    )
    parser.add_argument("--events", type=int, default=24, help="the most that a prompt tells")
    parser.add_argument("--against", default="random")
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--record", required=True, metavar="FILE")
    args = parser.parse_args()
    model = LocalModel(args.model, args.reply_tokens, args.opening)
    agent = agents.from_text(model, name=args.model)
    agent.history_window = args.events  # a shorter prompt is read sooner
    result = agents.arena(
        dinocards.make(args.game, args.players),
        [agent, args.against],
        args.games,
        one_way=True,
        record=args.record,
        resume=True,
        prompts=True,
        batch_size=1,  # one deal at a time, so that a stop loses little
    )
    print(result)


if __name__ == "__main__":
    main()
