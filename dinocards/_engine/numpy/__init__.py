"""The NumPy backend: a game's `rules_numpy`, over an array for each field of the state."""
