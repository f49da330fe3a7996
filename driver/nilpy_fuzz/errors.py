"""The failures that a user can act on. Each is shown as one line, with exit code 2."""


class CannotWork(Exception):
    """Wrong use, bad input, or a tool or target that does not work."""


class BuildChanged(CannotWork):
    """The compiler on disk is no longer the one that the run began with."""
