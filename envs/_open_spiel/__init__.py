"""What is behind `envs.open_spiel`. Importing any of it, as a pickle does, registers the games."""

from dinocards._util.extras import require

require("pyspiel", "open_spiel")

from dinocards.envs._open_spiel.game import register  # noqa: E402

register()
