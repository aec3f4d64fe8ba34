"""The Numba backend: a game's `rules_numba`, compiled, over an array of states.

engine.py hands arrays to kernels, which kernels.py compiles, cache.py keeps and threads.py shares
out. The kernels are in step.py, look.py, single.py, autoplay.py, history.py and policies.py.
network.py and ratings.py are policies.
"""
