"""The one error of our own."""


class IllegalActionError(ValueError):
    """An action that exists, but that the rules do not allow in this position."""
