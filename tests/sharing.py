"""Watching which threads do a batch's work, since its results are the same on any number."""

from contextlib import contextmanager
from threading import get_ident
from unittest.mock import patch

from dinocards._engine.threads import ThreadSplitter


@contextmanager
def shares_of_other_threads():
    """Gives a list that grows by the size of each share that another thread has finished."""
    sizes, caller, share_out = [], get_ident(), ThreadSplitter.share_out

    def watched(team, work, size):
        def noted(start, stop):
            result = work(start, stop)
            if get_ident() != caller and stop > start:
                sizes.append(stop - start)
            return result

        return share_out(team, noted, size)

    with patch.object(ThreadSplitter, "share_out", watched):
        yield sizes
