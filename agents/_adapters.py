"""Agents from plain functions and from Stable-Baselines3 models."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Game, View
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.extras import require
from dinocards.agents._fingerprints import hashed, scope_parts
from dinocards.toolkit import checked_seed, scope_of, shown_to

Policy = Callable[[NDArray[np.float32], NDArray[np.bool_]], Any]
# What a model's Dict may have besides the observation.
_ENTRIES: dict[str | None, Callable[[View], NDArray[Any]]] = {
    "action_mask": lambda view: view.action_mask.astype(np.float32),
    "history": lambda view: view.history.events,
    "history_length": lambda view: view.history.length,
}


def from_function(
    function: Policy, *, name: str | None = None, batched: bool = True
) -> "FunctionAgent":
    """Make an agent from a function of the observation and the action mask.

    Args:
        function: Called as `function(observation, action_mask)`, and returns an action for each
            row. Observations are float32, as in the environments.
        name: The agent's name in results and errors. By default it is the function's.
        batched: If False, the function is called for one row at a time, and returns one action.
    """
    if not callable(function):
        raise ValueError(
            f"from_function takes a function of observation and mask, not {checks.show(function)}"
        )
    name = name or getattr(function, "__name__", type(function).__name__)
    return FunctionAgent(function, str(name), checks.boolean(batched, "batched"))


class FunctionAgent:
    def __init__(self, function: Policy, name: str, batched: bool) -> None:
        self.name = name
        self._function = function
        self.batched = batched

    def act(self, view: View) -> Any:
        observation = view.observation.astype(np.float32)
        if self.batched:
            return self._function(observation, view.action_mask)
        return list(map(self._function, observation, view.action_mask))


def from_sb3(
    model: Any,
    *,
    deterministic: bool = True,
    seed: int | None = 0,
    name: str | None = None,
    vec_normalize: Any = None,
    history_scope: str | None = None,
) -> "Sb3Agent":
    """Make an agent from a Stable-Baselines3 model. The agent chooses among legal actions only.

    The model is not copied, so the agent changes as the model trains on. A model that was trained
    with `history=`, `history_scope=` or `memory=False` is shown the same kind of observation again.

    Args:
        model: A MaskablePPO, PPO, A2C or DQN model.
        deterministic: Whether to take the most likely action instead of sampling. DQN never
            samples.
        seed: The seed for sampling. None takes system entropy.
        name: The agent's name in results and errors. By default it is the model's class.
        vec_normalize: The `VecNormalize` that the model was trained with. By default it is the
            model's own, if any. A saved model lacks those statistics and is refused without them,
            so pass the result of `VecNormalize.load`.
        history_scope: The scope of history that the model was trained with. Its observation space
            records that, so pass it only if a wrapper replaced the space of `history`.
    """
    policy = getattr(model, "policy", None)
    usable = hasattr(policy, "get_distribution") or hasattr(policy, "q_net")
    if not usable or hasattr(policy, "lstm_actor") or not hasattr(model.action_space, "n"):
        raise ValueError(
            "from_sb3 takes a MaskablePPO, PPO, A2C or DQN model with discrete actions, not "
            f"{checks.show(model)}; load a file that you trust with MaskablePPO.load(path)"
        )
    greedy = checks.boolean(deterministic, "deterministic") or hasattr(policy, "q_net")
    if vec_normalize is not None:
        _check_normalizer(vec_normalize, model)
    name = str(name or type(model).__name__)
    scope = _trained_scope(model) if history_scope is None else history_scope
    return Sb3Agent(model, name, greedy, checked_seed(seed), vec_normalize, scope)


def _trained_scope(model: Any) -> str:
    """SB3 lets a model go on in an env of the other scope, since their spaces compare equal."""
    spaces = [each.observation_space for each in (model, getattr(model, "env", None)) if each]
    scopes = {scope_of(s.get("history")) if isinstance(s, Mapping) else "game" for s in spaces}
    if len(scopes) > 1:
        raise ValueError(
            "this model was made with another history_scope than its env has; pass the one "
            "that it is to be shown as history_scope="
        )
    return scopes.pop()


def _shapes(space: Any) -> dict[str | None, tuple[int, ...]]:
    """Of each entry of a Dict, or under None, of any other space."""
    parts = dict(space) if isinstance(space, Mapping) else {None: space}
    return {key: part.shape for key, part in parts.items()}


def _own_normalizer(model: Any) -> Any:
    """The model's VecNormalize or None, unless that is not how it saw its training."""
    normalizer = model.get_vec_normalize_env()
    if normalizer is not None and normalizer.norm_obs:
        fits = _has_seen_the_training(normalizer, model.num_timesteps)
    else:
        fits = not _may_have_seen_scaled_observations(model)
    if not fits:
        raise ValueError(
            "this model would not see observations scaled as it did in training; pass "
            "vec_normalize=VecNormalize.load(path, env), or scale them in from_function. If they "
            "were never scaled, load the model without an env"
        )
    return normalizer


def _has_seen_the_training(normalizer: Any, steps: int) -> bool:
    """New statistics have counted far fewer observations. Frozen ones may have stopped early."""
    statistics = normalizer.obs_rms
    parts = statistics.values() if isinstance(statistics, Mapping) else [statistics]
    least = steps / 2 if normalizer.training else min(steps, 1)
    return all(part.count >= least for part in parts)


def _may_have_seen_scaled_observations(model: Any) -> bool:
    """Ours are whole numbers. A new env clears the model's last observation, but not the raw one
    that only a VecNormalize gives it. A saved model keeps no other trace."""
    if (last := getattr(model, "_last_obs", None)) is None:
        return getattr(model, "_last_original_obs", None) is not None
    parts = last.values() if isinstance(last, Mapping) else [last]
    return any((part % 1).any() for part in parts)


def _check_normalizer(normalizer: Any, model: Any) -> None:
    if not hasattr(normalizer, "normalize_obs"):
        raise ValueError(
            f"vec_normalize must be a VecNormalize, not {checks.show(normalizer)}; "
            "load a file that you trust with VecNormalize.load(path, env)"
        )
    if _shapes(normalizer.observation_space) != _shapes(model.observation_space):
        raise ValueError("vec_normalize is for other observations than the model was trained on")


class Sb3Agent:
    def __init__(
        self, model: Any, name: str, greedy: bool, seed: int, normalizer: Any, scope: str
    ) -> None:
        self.name, self.history_scope = name, scope
        scope_of(self)  # which refuses an unknown one
        self._model, self._normalizer = model, normalizer
        self._own = _own_normalizer(model) if normalizer is None else None
        self._greedy = greedy
        self.history_window = (_shapes(model.observation_space).get("history") or (None,))[0]
        self._generator = np.random.default_rng(seed)

    @property
    def fingerprint(self) -> str:
        from dinocards.agents._torch_state import flatten_state

        policy, normalizer = self._model.policy, self._scaling()
        statistics = normalizer.obs_rms if normalizer and normalizer.norm_obs else {}
        parts = statistics if isinstance(statistics, Mapping) else {"": statistics}
        scales = {key: [part.mean, part.var, normalizer.clip_obs] for key, part in parts.items()}
        activation = getattr(getattr(policy, "activation_fn", None), "__name__", None)
        state = flatten_state(policy.state_dict())
        return hashed(state, activation, scales, self._greedy, *scope_parts(self))

    def reseeded(self, seed: int) -> Self:
        agent = copy.copy(self)
        agent._generator = np.random.default_rng(seed)  # noqa: SLF001
        return agent

    def _scaling(self) -> Any:
        """The model may have been given another env since it was wrapped."""
        if self._normalizer is not None:
            return self._normalizer
        if self._model.get_vec_normalize_env() is not self._own:
            self._own = _own_normalizer(self._model)
        return self._own

    def act(self, view: View) -> Indices:
        logits = self._logits(view)
        if not self._greedy:
            logits += self._generator.gumbel(size=logits.shape)
        return logits.argmax(axis=1)

    def probabilities(self, view: View) -> NDArray[np.float64]:
        logits = self._logits(view)
        if self._greedy:
            weights = np.eye(logits.shape[1])[logits.argmax(axis=1)]
        else:
            weights = np.exp(logits - np.nan_to_num(logits.max(axis=1, keepdims=True)))
        weights *= view.action_mask
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)

    def for_game(self, game: Game, any_ruleset: bool = False) -> Self:
        self._features_in(game)
        return self

    def _features_in(self, game: Game) -> int:
        """How much of an observation it takes, if it can play this game."""
        shapes, actions = _shapes(self._model.observation_space), int(self._model.action_space.n)
        key = None if None in shapes else "observation"
        if key not in shapes or shapes.keys() - {key, *_ENTRIES}:
            raise ValueError(
                f"agent {self.name!r} takes a Dict of {checks.show(list(shapes))}, but only "
                "'observation', 'action_mask', 'history' and 'history_length' can be filled in; "
                "use agents.from_function"
            )
        features, size = game.observation_size, math.prod(shapes[key])
        if size == sum(math.prod(f.shape) for f in game.fields.values() if not f.remembered):
            features = size  # it was trained with memory=False
        if actions == len(game.actions) and size > features and size % features == 0:
            raise ValueError(
                f"agent {self.name!r} takes a stack of {size // features} observations, but a view "
                "has only the present one; train without frame stacking, or write an agent that "
                "keeps its own stack"
            )
        trained, given = (*shapes[key], actions), (features, len(game.actions))
        if trained != given or shapes.get("action_mask", (actions,)) != (actions,):
            raise ValueError(
                f"agent {self.name!r} was trained for (features, actions) = {trained}, but this "
                f"game has {given}; use the game, players and ruleset that it was trained on, "
                "or agents.from_function if a wrapper changed its observations"
            )
        return features

    def _inputs(self, view: View) -> Any:
        """The observations, or for a MultiInputPolicy its share of the envs' entries."""
        observation = view.observation[:, : self._features_in(view.game)].astype(np.float32)
        if None in (shapes := _shapes(self._model.observation_space)):
            return observation
        others = {entry: _ENTRIES[entry](view) for entry in shapes.keys() & _ENTRIES}
        return others | {"observation": observation}

    def _logits(self, view: View) -> NDArray[np.float64]:
        """Minus infinity for illegal actions."""
        policy = self._model.policy
        observation = self._inputs(shown_to(self, view))
        if not len(view):
            return np.empty(view.action_mask.shape)
        if (normalizer := self._scaling()) is not None:
            observation = normalizer.normalize_obs(observation)
        policy.set_training_mode(False)
        with require("torch", "sb3").no_grad():
            tensor = policy.obs_to_tensor(observation)[0]
            try:
                if hasattr(policy, "q_net"):
                    output = policy.q_net(tensor)
                else:
                    output = policy.get_distribution(tensor).distribution.logits
            except ValueError as error:  # torch's own check for NaN
                cause = str(error).partition("\n")[0]
                raise ValueError(f"agent {self.name!r} gave NaN or no policy: {cause}") from None
        logits = output.cpu().numpy().astype(np.float64)
        if not np.isfinite(logits).all():
            raise ValueError(f"agent {self.name!r} gave NaN or infinity; its training has diverged")
        return np.where(view.action_mask, logits, -np.inf)
