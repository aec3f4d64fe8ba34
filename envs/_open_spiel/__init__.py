"""What is behind `envs.open_spiel`. Importing any of it, as a pickle does, registers the games."""

from dinocards._util.extras import require

require("pyspiel", "open-spiel")

from dinocards._core.single import SingleGame  # noqa: E402
from dinocards._core.stored import keep_name  # noqa: E402
from dinocards.envs._open_spiel.game import register  # noqa: E402

register()
keep_name(f"{__name__}.position", "Position", SingleGame)  # in states that 0.1.0 serialised
