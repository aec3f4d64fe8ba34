"""A language model behind any OpenAI-compatible server, in an arena that can be resumed.

    pip install openai
    python recipes/openai_server.py super_tooth --url http://127.0.0.1:8000/v1 --model NAME \\
        --record served.jsonl

A key is taken from OPENAI_API_KEY. Run the same command again to go on.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor

from openai import OpenAI

import dinocards
from dinocards import agents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--url", required=True, help="the server's address, up to /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--calls", type=int, default=16, help="under way at once")
    parser.add_argument("--against", default="random")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--record", required=True, metavar="FILE")
    args = parser.parse_args()
    # The client tries a failed call again. If it fails for good, the finished games are on disk.
    client = OpenAI(base_url=args.url, api_key=os.environ.get("OPENAI_API_KEY", "none"))

    def reply_to(prompt: str) -> str:
        chat = client.chat.completions.create(
            model=args.model, messages=[{"role": "user", "content": prompt}]
        )
        return chat.choices[0].message.content or ""

    with ThreadPoolExecutor(args.calls) as calls:
        model = agents.from_text(lambda prompts: [*calls.map(reply_to, prompts)], name=args.model)
        result = agents.arena(
            dinocards.make(args.game, args.players),
            [model, args.against],
            args.games,
            one_way=True,
            record=args.record,
            resume=True,
            prompts=True,
            batch_size=args.calls * args.players,  # it is to act in one game in so many
        )
    print(result)


if __name__ == "__main__":
    main()
