"""Comparing histories."""

import numpy as np

from tests.helpers import assert_same_step


def assert_same_histories(first, second, rows=slice(None)):
    """Every seat's, in `rows` of the first batch and in the second."""
    for seat in range(first.game.num_players):
        assert_same_step(first.history(seat), second.history(seat), rows)


def assert_is_tail(short, whole):
    """`whole` has at least the window of `short`."""
    assert short.length.tolist() == np.minimum(whole.total, short.events.shape[1]).tolist()
    for field in ("total", "unread", "key"):
        assert getattr(short, field).tolist() == getattr(whole, field).tolist(), field
    for tail, length, events, end in zip(
        short.events, short.length, whole.events, whole.length, strict=True
    ):
        assert np.array_equal(tail[:length], events[end - length : end])
        assert not tail[length:].any()
