"""The error a user can act on."""


class StreamError(Exception):
    """A file, device or peer cannot be used. The message is one line: the cause, then the cure."""


def reason(error: BaseException) -> str:
    """The system's own words for a failure, without its number and path."""
    return str(getattr(error, "strerror", None) or error or type(error).__name__)
