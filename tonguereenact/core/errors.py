"""The error a user can act on."""

import os


class InputError(Exception):
    """Something the user gave cannot be used. The message is one line: the cause, then the cure."""


def printable(text: str) -> str:
    """One line, whatever a file's name holds: control characters are spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def quoted(path: str | os.PathLike[str]) -> str:
    """For a message. Unlike `repr`, it leaves a Windows path as the user would type it."""
    return f"'{printable(os.fspath(path))}'"
