"""What is public is meant to be, and is documented."""

import inspect
import pkgutil
import re

import pytest

import dinocards
from dinocards.agents import maskable_ppo
from dinocards.envs._aec import CardGameEnv
from dinocards.envs._gymnasium import LearnerEnv
from dinocards.envs._vector import LearnerVectorEnv
from docs import reference, surface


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
