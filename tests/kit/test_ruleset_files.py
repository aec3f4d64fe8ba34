"""Rulesets, setups and actions as people save and type them."""

import itertools

import pytest

import dinocards
from dinocards._util import checks
from tests.recordings import command

EDITED = {
    "very_bad_lands": """game = "very_bad_lands"  # © Zoë
max_lives = 5
roster = ["injured_edmontosaurus", "baby_parasaurolophus", "oviraptor", "iguanodon"]
[iguanodon]
cards = [3, 4]
""",
    "super_tooth": """game = "super_tooth"
[plant_eaters]
"diplodocus_géant" = { count = 20, exchange = { 2 = 1 } }
"<b>\\"x\\"</b>" = { count = 9, chases = true }
[meat_eaters]
"t._rex_jr" = { count = 3, eats = ["diplodocus_géant"] }
[events]
hot_sun = 2
t_rex = 3
""",
}
RESPELT = {
    "very_bad_lands": """GAME = "Very Bad Lands: T-Rex"
Max-Lives = 5
Roster = ["Iguanodon", "OVIRAPTOR", " Injured Edmontosaurus", "baby-parasaurolophus"]
[Iguanodon]
Cards = [4, 3]
""",
    "super_tooth": """Game = "Super-Tooth"
[Events]
T-Rex = 3
"Hot Sun" = 2
["Meat eaters"]
"T. Rex Jr" = { Eats = ["DIPLODOCUS\u2013GE\u0301ANT"], Count = 3 }
[plant-eaters]
'<B>"X"</B>' = { count = 9, chases = true }
"Diplodocus Géant" = { count = 20, exchange = { 2 = 1 } }
""",
}
SAVED = {
    **{
        encoding: lambda text, encoding=encoding: text.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n\t")).encode(),
    "no-break spaces": lambda text: text.replace(" = ", "\u00a0=\u00a0").encode(),
}


@pytest.fixture
def load(tmp_path):
    def made(name, content):
        path = tmp_path / "rules.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return dinocards.make(name, 2, ruleset=path)

    return made


@pytest.mark.parametrize("how", SAVED)
def test_a_ruleset_reads_the_same_however_it_was_saved(load, name, how):
    assert load(name, SAVED[how](EDITED[name])) == load(name, EDITED[name])


def test_spelling_and_order_change_nothing(load, name):
    assert load(name, RESPELT[name]) == load(name, EDITED[name]) != dinocards.make(name, 2)


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize("edited", [False, True])
def test_printed_rules_read_back_to_the_same_fingerprint(
    capsys, load, tmp_path, name, flags, edited
):
    game = load(name, EDITED[name]) if edited else dinocards.make(name, 2)
    ruleset = ["--ruleset", tmp_path / "rules.toml"] * edited
    printed = command(capsys, "rules", name, "--players", 2, *ruleset, *flags).out
    assert load(name, printed).fingerprint == game.fingerprint
    assert edited or flags or "ASSUMED" in printed


@pytest.mark.parametrize(
    ("game", "lines", "message"),
    [
        ("very_bad_lands", "livs = 2", "did you mean 'lives'"),
        ("very_bad_lands", "lives = 2\nLives = 3", "'lives' twice"),
        ("very_bad_lands", "lives = '2'", "leave out the quotes"),
        ("very_bad_lands", "lives = true", "whole number"),
        ("very_bad_lands", "lives = 10", "at most max_lives"),
        ("very_bad_lands", "roster = ['ovirapter']", "did you mean 'oviraptor'"),
        ("very_bad_lands", "roster = ['oviraptor']", "needs 4 Dinosaurs"),
        ("very_bad_lands", "roster = [\u201coviraptor\u201d]", "straight quotes"),
        ("very_bad_lands", "[iguanodon]\nbonis = 1", "did you mean 'bonus'"),
        ("very_bad_lands", "[iguanodon]\nlives = 1", "move it above"),
        ("super_tooth", "[events]\ntarget = {}", "move it above"),
        ("super_tooth", "[events]\nHot Sun = 1", "'Hot Sun = 1'; put a name with spaces in quotes"),
        ("super_tooth", "[events]\nvulcano = 1", "did you mean 'volcano'"),
        ("super_tooth", "[plant_eaters]\na = { cout = 1 }", "did you mean 'count'"),
        ("super_tooth", "[plant_eaters]\na = { count = 9 }", "unknown plant-eater in meat_eaters"),
        ("super_tooth", "[plant_eaters]\nEgg = { count = 1 }", "is taken"),
        ("super_tooth", '[plant_eaters]\n"\\u001b[2J" = { count = 1 }', "printable"),
        ("super_tooth", "target = { 3 = 3 }", "no entry for 2 players"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(load, game, lines, message):
    with pytest.raises(ValueError, match=message) as raised:
        load(game, f'game = "{game}"\n{lines}\n')
    assert str(raised.value).isprintable()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must name its game"),
        ('game = "very_bad_lands"', "is for very_bad_lands"),
        ('game = "super_tooth-v1"', "upgrade dinocards"),
        ('{"game": "super_tooth",\n}', "not valid JSON"),
    ],
)
def test_a_file_for_something_else_is_refused(load, text, message):
    with pytest.raises(ValueError, match=message):
        load("super_tooth", text)


def test_setups_and_actions_take_any_spelling():
    def table(name, setup, action):
        batch = dinocards.make(name, 2).batch(1)
        batch.reset(seed=0, setup=setup)
        batch.step([action])
        return batch.table(0)

    assert table("Super Tooth", {"Draw": ["Hot Sun", "T-Rex", "EGG"]}, "Resolve Hot-Sun") == table(
        "super_tooth", {"draw": ["hot_sun", "t_rex", "egg"]}, "resolve hot_sun"
    )
    typed = {"First Player": 1, "dinosaurs": ["Baby Parasaurolophus", "None"], "deck": ["Night"]}
    clean = {"first_player": 1, "dinosaurs": ["baby_parasaurolophus", None], "deck": [11]}
    assert table("Very-Bad-Lands", typed, " Swap Left") == table(
        "very_bad_lands-v0", clean, "swap left"
    )


def test_a_long_name_is_not_taken_for_its_beginning():
    with pytest.raises(ValueError, match="unknown action"):
        checks.choice("keep" + " " * 5000 + "not", ["keep"], "action")


def test_the_one_spelling_of_a_name_is_its_own():
    for letters in itertools.product("aE _-\u2013\u00a0\u0301\u0130\u03a3\u212b\u1e9e", repeat=3):
        name = checks.normal("".join(letters))
        assert checks.normal(name) == name
