"""Agents that choose in compiled code where the games are compiled, and else in NumPy."""

from abc import abstractmethod
from typing import Any

from dinocards import Game, View
from dinocards._engine.policies import Compilable, CompiledPolicy
from dinocards._util.arrays import Indices, OwnsArrays
from dinocards.agents._fit import OneGameAgent


class CompiledAgent(OneGameAgent, Compilable, OwnsArrays):
    # By fingerprint. Setting any attribute, such as other weights, starts it afresh.
    _policies: dict[str, CompiledPolicy | None] | None = None

    @abstractmethod
    def _act_in_numpy(self, view: View) -> Indices: ...

    @abstractmethod
    def _compile(self, game: Game) -> CompiledPolicy | None:
        """What chooses as `_act_in_numpy` does, in a game that the agent has accepted."""

    def act(self, view: View) -> Indices:
        if type(view) is View and (actions := view.run_policy(self._policy_for)) is not None:
            return actions
        self._check(view)
        return self._act_in_numpy(view)

    def compiled_policy(self, game: Game) -> CompiledPolicy | None:
        is_own_act = type(self).act is _OWN_ACT and "act" not in vars(self)
        return self._policy_for(game) if is_own_act else None

    def _policy_for(self, game: Game) -> CompiledPolicy | None:
        policies, fingerprint = self._policies or {}, game.fingerprint
        if fingerprint not in policies:
            self.for_game(game)
            self._policies = policies = policies | {fingerprint: self._compile(game)}
        return policies[fingerprint]

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_policies", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """A policy holds addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).copy().items() if name != "_policies"}


_OWN_ACT = CompiledAgent.act
