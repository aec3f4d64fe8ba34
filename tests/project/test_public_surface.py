"""A program written against a release keeps working: nothing in the stored list may go or change.

To make something public, add its lines to stored/public_surface.txt. Never remove one.
"""

import inspect
import pkgutil
import re
from pathlib import Path

import gymnasium
import pettingzoo
import pytest

import dinocards
from dinocards import agents
from dinocards._games import RULEBOOKS
from dinocards.agents import maskable_ppo
from dinocards.agents._loading import NAMED_AGENTS
from dinocards.agents._search import search
from dinocards.envs import sb3, super_tooth_v0
from dinocards.envs._aec import CardGameEnv
from dinocards.envs._gymnasium import LearnerEnv
from dinocards.envs._vector import LearnerVectorEnv
from docs import reference, surface

STORED = Path(__file__).parents[1] / "stored" / "public_surface.txt"
ONCE_WITH_OPTIONS = [
    *("dinocards.make", "dinocards.agents.load", "dinocards.envs.sb3.make_vec_env"),
    *(
        f"dinocards.envs.{g}_v0.{f}"
        for g in ("very_bad_lands", "super_tooth")
        for f in ("env", "raw_env")
    ),
]


def parameters(label, function):
    for position, each in enumerate(surface.signature(function).parameters.values()):
        place = f" at {position}" if each.kind <= each.POSITIONAL_OR_KEYWORD else ""
        yield f"{label}({each}){place}"


def class_lines(label, kind):
    for member, value in surface.members(kind).items():
        yield f"{label}.{member}"
        if callable(value):
            yield from parameters(f"{label}.{member}", value)


def flag_lines(label, parser):
    yield label
    for action in surface.arguments(parser):
        takes = "" if action.nargs == 0 else " VALUE"
        yield from (f"{label} {flag}{takes}" for flag in action.option_strings)
        if not action.option_strings:
            yield f"{label} <{action.dest}>"


def current():
    for module in surface.MODULES:
        for name, value in surface.exported(module):
            label = f"{module}.{name}"
            yield label
            if inspect.isclass(value):
                yield from class_lines(label, value)
            if inspect.isfunction(value) or name in ("Settings", "Replay"):
                yield from parameters(label, value)
    game = dinocards.make("super_tooth")
    matchup = agents.arena(game, ["random", "heuristic"], games=64).matchups[0]
    aec = super_tooth_v0.env()
    for label, instance in {
        "AEC env": aec,
        "Gymnasium env": gymnasium.make("dinocards/SuperTooth-v0").unwrapped,
        "vector env": gymnasium.make_vec("dinocards/SuperTooth-v0", 2),
        "SB3 env": sb3.make_vec_env("super_tooth", 2).unwrapped,
        "arena matchup": matchup,
        "arena estimate": matchup.win_rate,
    }.items():
        yield from class_lines(label, type(instance))
    for label, kind in (
        ("AEC", type(aec)),
        ("single-agent", LearnerVectorEnv),
        ("single-agent", LearnerEnv),
        ("search", search),
    ):
        options = surface.signature(kind).parameters.values()
        yield from (f"{label} option {each}" for each in options if each.default is not each.empty)
    # Where PettingZoo has no registry, its ids stand as promised.
    ids = [f"dinocards/{game_id}" for game_id in RULEBOOKS]
    for registry in (gymnasium.registry, getattr(pettingzoo, "aec_registry", ids)):
        yield from (f"env id {key}" for key in registry if key.startswith("dinocards/"))
    yield from (f"agent {name}" for name in NAMED_AGENTS)
    for name, parser in surface.commands().items():
        yield from flag_lines(f"dinocards {name}", parser)
    yield from flag_lines("python -m dinocards.agents.maskable_ppo", maskable_ppo._parser())


def test_nothing_public_has_gone_and_nothing_is_public_by_accident():
    promised, found = set(STORED.read_text(encoding="utf-8").splitlines()), set(current())
    # What these took as `**options` they now take by name, and the list has each of those names.
    spelt_out = {f"{function}(**options)" for function in ONCE_WITH_OPTIONS}
    assert sorted(promised - found - spelt_out) == [], "these were promised to users"
    assert sorted(found - promised) == [], "make these private, or add them to the stored list"


def test_every_module_without_an_underscore_is_a_public_one():
    def public_modules(package):
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if "._" not in found.name:
                yield found.name
                if found.ispkg:
                    yield from public_modules(pkgutil.resolve_name(found.name))

    known = {*surface.MODULES, "dinocards.envs", maskable_ppo.__name__} - {"dinocards"}
    assert set(public_modules(dinocards)) == known


def public(kind):
    envs = {"CardGameEnv": CardGameEnv, "LearnerEnv": LearnerEnv, "Vector": LearnerVectorEnv}
    found = {f"{m}.{name}": value for m in surface.MODULES for name, value in surface.exported(m)}
    return [pytest.param(v, id=name) for name, v in (found | envs).items() if kind(v)]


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
    for each in surface.signature(function).parameters.values():
        assert each.kind is not each.VAR_KEYWORD
        if each.default is not each.empty:
            assert re.search(
                rf"`{each.name}\b|^ +{each.name}\b[\w, ]*:|, {each.name}:", function.__doc__, re.M
            ), each.name


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_pages_are_current(page):
    stored = (reference.FOLDER / page).read_text(encoding="utf-8")
    assert stored == reference.PAGES[page](), "run: python -m docs.reference"
