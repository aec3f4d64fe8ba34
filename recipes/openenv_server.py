"""Serve one seat of a game through OpenEnv, to clients on this machine.

    pip install "openenv==0.10.*"
    python recipes/openenv_server.py very_bad_lands --port 8000

Each client's connection has a game of its own:

    from openenv.core import GenericEnvClient

    with GenericEnvClient("http://127.0.0.1:8000").sync() as env:
        prompt = env.reset(seed=0).observation["prompt"]
        result = env.step({"reply": "[1]"})  # result.observation, result.reward, result.done

Nothing that is served holds a seed or a hidden card. This was run with OpenEnv 0.10.
"""

import argparse
import socket
from collections.abc import Callable
from functools import partial

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

from dinocards.envs import text


class Reply(Action):
    reply: str


class Prompt(Observation):
    prompt: str
    truncated: bool = False
    action: str | None = None  # the move that was read
    error: str | None = None  # or why none was
    game_reward: float = 0.0


class CardGame(Environment[Reply, Prompt, State]):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, make: Callable[[], text.SingleTextEnv]) -> None:
        super().__init__()
        self._env, self._state = make(), State()

    def reset(self, seed: int | None = None, episode_id: str | None = None) -> Prompt:
        prompt, _ = self._env.reset(seed=seed)
        self._state = State(episode_id=episode_id)
        return Prompt(prompt=prompt)

    def step(self, action: Reply) -> Prompt:
        prompt, reward, terminated, truncated, info = self._env.step(action.reply)
        self._state.step_count += 1
        told = {key: info[key] for key in ("action", "error", "game_reward")}
        done = terminated or truncated
        return Prompt(prompt=prompt, reward=reward, done=done, truncated=truncated, **told)

    @property
    def state(self) -> State:
        """Clients can read it, so it has only a count of steps and their own name for the game."""
        return self._state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--opponents", default="champion")
    parser.add_argument("--step-reward", choices=["regret", "game"], default="regret")
    parser.add_argument("--sessions", type=int, default=64, help="the most games at once")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    args = parser.parse_args()
    options = {"opponents": args.opponents, "step_reward": args.step_reward}
    make = partial(text.single_env, args.game, args.players, **options)
    # Bad options fail here, and no client waits for the compiler.
    trial = make()
    trial.reset()
    trial.step("[1]")
    # Not `create_app`, whose web interface would send usage reports.
    app = create_fastapi_app(partial(CardGame, make), Reply, Prompt, args.sessions)
    with socket.create_server(("127.0.0.1", args.port)) as listener:
        print(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
