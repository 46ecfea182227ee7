"""The error a user can act on."""


class InputError(Exception):
    """Something the user gave cannot be used. The message is one line: the cause, then the cure."""
