"""Errors that a user can act on: the command line prints their message and no traceback."""


class ObservatoryError(Exception):
    """Something went wrong, and the message says what to do about it."""

    exit_code = 1


class InputError(ObservatoryError):
    """A file, argument or setting is wrong."""

    exit_code = 2
