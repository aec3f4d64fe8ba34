"""A name in stored pickles of a Batch. pickles.py reads what they put in it."""


class States:
    """Held `records` and `stacks`."""
