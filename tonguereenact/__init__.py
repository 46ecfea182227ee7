"""A portrait that follows a driver's head, eyes, lips and tongue."""

from typing import TYPE_CHECKING, Any

from tonguereenact.errors import InputError

if TYPE_CHECKING:
    from tonguereenact.pipeline import Reenactor

__all__ = ["InputError", "Reenactor"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that --help and error messages come at once.
    if name == "Reenactor":
        from tonguereenact.pipeline import Reenactor

        return Reenactor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
