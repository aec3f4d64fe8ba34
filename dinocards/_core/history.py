"""A name in stored pickles of a Batch. pickles.py reads what they put in it."""


class History:
    """Held `setups` and `actions`: what is now a `Recording`."""
