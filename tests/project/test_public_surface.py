"""What is public is meant to be, and is documented."""

import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import dinocards
from dinocards.agents import maskable_ppo
from dinocards.envs._aec import CardGameEnv
from dinocards.envs._gymnasium import LearnerEnv
from dinocards.envs._vector import LearnerVectorEnv

REFERENCE = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
MODULES = re.findall(r"^::: ([a-z0-9_.]+)$", REFERENCE, re.M)


def exported():
    """Each public function, class and alias, by its full name."""
    found = {}
    for module in map(pkgutil.resolve_name, MODULES):
        found |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    for env in (CardGameEnv, LearnerEnv, LearnerVectorEnv):
        found[f"{env.__module__}.{env.__name__}"] = env
    return {name: value for name, value in found.items() if not inspect.ismodule(value)}


def test_every_module_without_an_underscore_is_a_public_one():
    def public_modules(package):
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if "._" not in found.name:
                yield found.name
                if found.ispkg:
                    yield from public_modules(pkgutil.resolve_name(found.name))

    known = {*MODULES, maskable_ppo.__name__} - {"dinocards"}
    assert set(public_modules(dinocards)) == known


def public(kind):
    return [pytest.param(value, id=name) for name, value in exported().items() if kind(value)]


@pytest.mark.parametrize("kind", public(inspect.isclass))
def test_the_source_of_every_public_class_can_be_shown(kind):
    assert f"class {kind.__name__}" in inspect.getsource(kind)


@pytest.mark.parametrize(
    "function",
    [
        *public(inspect.isfunction),
        *(env.__init__ for env in (CardGameEnv, LearnerEnv, LearnerVectorEnv)),
        dinocards.Game.batch,
    ],
)
def test_help_names_every_keyword(function):
    for each in inspect.signature(function).parameters.values():
        assert each.kind is not each.VAR_KEYWORD
        if each.default is not each.empty:
            assert re.search(
                rf"`{each.name}\b|^ +{each.name}\b[\w, ]*:|, {each.name}:", function.__doc__, re.M
            ), each.name
