"""Watching how many threads share a batch's work, since its results are the same on any number."""

from contextlib import contextmanager
from unittest.mock import patch

from dinocards._engine.numba.threads import _Team


@contextmanager
def threads_of_shared_calls():
    """Gives a list that grows by the number of threads in each call that has several."""
    counts, wake = [], _Team.wake

    def watched(team, threads):
        counts.append(threads)
        wake(team, threads)

    with patch.object(_Team, "wake", watched):
        yield counts
