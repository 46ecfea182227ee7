"""Helpers for describing a stage without importing its torch module."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import nn


def lazy_module(module: str, name: str) -> Callable[[], "nn.Module"]:
    return lambda: getattr(import_module(module), name)()


def sources(folder: Path, *names: str) -> list[Path]:
    return [folder / name for name in names]
