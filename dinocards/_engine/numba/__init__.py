"""The Numba backend: a game's `rules_numba`, compiled, over an array of states."""
